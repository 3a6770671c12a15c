#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> place_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "place.count", .type = integer,
     .help = "How many new facilities to place, up to 20 million. With 0, the existing ones are only scored."},
    {.name = "place.power", .type = integer,
     .help = "1 minimises the mean distance (k-medians), and 2 the mean squared distance (k-means).", .fallback = "1"},
    {.name = "place.existing", .type = path,
     .help = "A table of facilities that stay where they are, with columns x, y and z, or lon and lat, and perhaps name."},
    {.name = "place.tolerance", .type = number,
     .help = "The search ends when a pass gains less than this share of the cost. If absent: 3e-10 for each populated cell or "
             "point, up to 2e-4."},
    {.name = "place.seed_exponent", .type = number,
     .help = "From 0 to 1: the seeds have the density p to this power. If absent: the theory's, N / (N + power)."},
    {.name = "place.relocate", .type = boolean,
     .help = "Whether to try moving the least useful facilities to where they are needed most. If absent: true, unless "
             "place.seed_exponent is given, whose effect it would undo."},
    {.name = "place.transform", .type = choice,
     .help = "What transformed.png evens out: the theory's density of facilities, or the population.",
     .fallback = "facilities", .choices = {"facilities", "population", "none"}},
    {.name = "place.outlines", .type = boolean,
     .help = "Whether to write the service areas of a 2D grid as polygons too. If absent: on up to 2^22 cells."},
  };
  // clang-format on
}

}  // namespace equipart
