#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> forest_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "forest.method", .type = choice,
     .help = "Planting by evolution; the design that the theory gives; simulated annealing; or only scoring forest.trees.",
     .fallback = "greedy", .choices = {"greedy", "direct", "anneal", "score"}},
    {.name = "forest.candidates", .type = integer,
     .help = "For greedy: how many random empty cells each step tries. 1 is percolation.", .fallback = "all", .choices = {"all"}},
    {.name = "forest.trees", .type = profile,
     .help = "A forest, as 1 for a tree and 0 for none, or an earlier result.h5. score needs one. anneal starts from it, and "
             "from the direct design if it is absent.", .dataset = "trees"},
    {.name = "forest.other_density", .type = profile,
     .help = "A second density, under which the forest is scored too. A raster is read with the same [density] keys."},
    {.name = "forest.steps", .type = integer,
     .help = "For anneal: how many changes are tried, up to 1e12. If absent: 4000 for each break that a uniform density needs."},
    {.name = "forest.temperatures", .type = numbers, .help = "For anneal: the first and the last, between which it falls geometrically.",
     .fallback = "[0.7, 0.005]", .unit = "trees"},
  };
  // clang-format on
}

}  // namespace equipart
