#include "app/forest_ensembles.hpp"
#include "app/forest_results.hpp"
#include "commands.hpp"
#include "equipart/forest/annealed.hpp"
#include "equipart/forest/direct.hpp"
#include "equipart/forest/greedy.hpp"

namespace equipart {
namespace {

std::optional<Field> read_trees(const Deck& deck, const Grid& grid) {
  const auto method = deck.get<std::string>("forest.method");
  if (method != "score" && !deck.gives("forest.trees")) return std::nullopt;
  if (method == "greedy" || method == "direct")
    throw InputError("{} is given, but {} starts from nothing; set forest.method to score or anneal",
                     deck.describe("forest.trees"), method);
  Field trees = read_field(deck, "forest.trees", grid, 0.0);
  deck.about("forest.trees", [&] { require_forest(trees); });
  return trees;
}

AnnealOptions read_annealing(const Deck& deck, const Grid& grid) {
  AnnealOptions options = forest_annealing(grid);
  const auto temperatures = deck.get<std::vector<double>>("forest.temperatures");
  options.schedule = deck.about("forest.temperatures", [&] {
    if (temperatures.size() != 2) throw InputError("it needs two entries, the first and the last");
    return geometric_cooling(temperatures[0], temperatures[1]);
  });
  const double steps = deck.find<double>("forest.steps").value_or(options.steps);
  if (steps < 0 || steps > 1e12) throw InputError("{} must be from 0 to 1e12", deck.describe("forest.steps"));
  options.steps = std::llround(steps);
  options.seed = deck.seed();
  return options;
}

ForestDesign by_evolution(Run& run, Results& results, const Landscape& land) {
  GreedyOptions options{.seed = static_cast<std::uint64_t>(run.deck().seed())};
  if (const auto candidates = run.deck().find<double>("forest.candidates")) {
    if (*candidates < 1) throw InputError("{} must be at least 1", run.deck().describe("forest.candidates"));
    options.candidates = std::llround(std::min(*candidates, 1e18));
  }
  GreedyForest forest(land.grid, land.density, options);
  results.loop().run("planting", &land.grid, forest);
  run.timed(Phase::write, [&] {
    results.store(
        {.name = "planting_step", .description = "The step at which the cell was planted", .has_gaps = true},
        results.cells(forest.planting_steps()));
  });
  return forest.design();
}

ForestDesign by_theory(Run& run, const Landscape& land, const Progress& progress) {
  return direct_forest(land.grid, land.density, {static_cast<std::uint64_t>(run.deck().seed()), progress});
}

ForestDesign design_forest(Run& run, Results& results, const Landscape& land, std::optional<Field> given) {
  const auto method = run.deck().get<std::string>("forest.method");
  if (method == "greedy") return by_evolution(run, results, land);
  if (method == "direct") {
    ProgressLine progress = run.progress_line("design");
    return by_theory(run, land, results.loop().watching(progress));
  }
  if (method == "score" && given) return {std::move(*given), {}};
  const AnnealOptions options = read_annealing(run.deck(), land.grid);
  if (!given) {
    ProgressLine progress = run.progress_line("initial design");
    results.loop().defer_stops();
    given = by_theory(run, land, results.loop().watching(progress)).trees;
  }
  AnnealedForest forest(land.grid, land.density, *given, options);
  results.loop().run("annealing", &land.grid, forest);
  return forest.design();
}

Footprint estimate_forest_footprint(const Deck& deck, int /*dimension*/, bool /*density_changes*/) {
  const auto method = deck.get<std::string>("forest.method");
  const double other = deck.gives("forest.other_density") ? 8 : 0;
  if (method == "greedy") return {.memory = 24 + other, .root_memory = 32, .result = 24, .checkpoint = 8};
  if (method == "anneal") return {.memory = 32 + other, .root_memory = 24, .result = 16, .checkpoint = 8};
  return {.memory = 36 + other, .result = 16};
}

ExitCode run_forest(Run& run) {
  const Deck& deck = run.deck();
  Results results(run);
  const Landscape land =
      run.timed(Phase::read, [&] { return read_landscape(run.comm(), deck, estimate_forest_footprint); });
  std::optional<Field> given = run.timed(Phase::read, [&] { return read_trees(deck, land.grid); }), other;
  if (deck.gives("forest.other_density"))
    other =
        run.timed(Phase::read, [&] { return read_other_density(deck, "forest.other_density", land.grid); });
  run.timed(Phase::write, [&] { results.begin(land); });

  const ForestDesign design =
      run.timed(Phase::solve, [&] { return design_forest(run, results, land, std::move(given)); });
  const ForestScores scores = run.timed(Phase::solve, [&] {
    return ForestScores{take_census(land.grid, land.density, design.trees),
                        other ? std::optional(take_census(land.grid, *other, design.trees)) : std::nullopt};
  });

  run.timed(Phase::write, [&] {
    add_forest(results, land, design, deck.get<std::string>("forest.method") != "direct", scores);
  });
  return results.commit({});
}

}  // namespace

Command forest_command() {
  return {"forest",
          "HOT forests on a lattice, and their statistics",
          {"grid", "density", "forest", "output", "checkpoint", "random", "sweep"},
          {"density.png", "density.tif", "trees.png", "trees.tif", "yield.csv", "yield.png", "events.csv",
           "events.png", "breaks.csv", "breaks.png"},
          run_forest,
          estimate_from_footprint<estimate_forest_footprint>,
          compare_forests,
          forest_comparison_files};
}

}  // namespace equipart
