#include "app/map_results.hpp"
#include "app/optimum.hpp"
#include "app/recorded_transform.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

Outside outside_of(const Deck& deck) {
  return deck.get<std::string>("transform.outside") == "wall" ? Outside::wall : Outside::sea;
}

std::vector<double> times_of(const Deck& deck) {
  return deck.find<std::vector<double>>("transform.times").value_or(std::vector<double>{});
}

Footprint estimate_transform_footprint(const Deck& deck, int dimension, bool /*density_changes*/) {
  const double model = has_model(deck) ? 1 : 0;
  const auto times = static_cast<double>(times_of(deck).size());
  double memory = dimension == 3 ? 68 : 56;
  if (deck.gives("transform.tolerance")) memory = dimension == 3 ? 80 : 62;
  double state = 8 + 16 * dimension;
  // These are for a full box. The multigrid holds only the cells inside a wall.
  if (times > 0) memory = 280, state = 56;
  if (outside_of(deck) == Outside::wall) memory = dimension == 2 ? 330 : 370, state = 56 + 8 * dimension;
  return {.memory = memory + 24 * model,
          .result = 8 * (1 + dimension + 2 * model + times),
          .checkpoint = state + 8 * times};
}

ExitCode run_transform(Run& run) {
  const Deck& deck = run.deck();
  const auto tolerance = deck.find<double>("transform.tolerance");
  if (tolerance.value_or(1) <= 0)
    throw InputError("{} must be positive", deck.describe("transform.tolerance"));
  Results results(run);
  const Landscape land =
      run.timed(Phase::read, [&] { return read_landscape(run.comm(), deck, estimate_transform_footprint); });
  std::optional<Model> model;
  std::optional<Allocation> optimum;
  if (has_model(deck)) {
    model = run.timed(Phase::read, [&] { return read_model(deck, land.grid); });
    results.loop().defer_stops();
    optimum = find_optimum(run, results.loop(), land.density, *model);
  }

  run.timed(Phase::write, [&] { results.begin(land); });
  const TransformOptions options{.floor = deck.find<double>("transform.floor"),
                                 .outside = outside_of(deck),
                                 .is_careful = tolerance.has_value(),
                                 .times = times_of(deck)};
  RecordedTransform recorded =
      run.timed(Phase::solve, [&] { return RecordedTransform(results, land, options, tolerance); });
  results.loop().run("map", nullptr, recorded);
  const Transform map = recorded.get_solver().take_result();

  const SolveReport& refined = recorded.get_solver().get_report();
  if (tolerance) results.summary().add("sweeps", std::int64_t{refined.iterations});
  SolveReport report = optimum ? optimum->report : SolveReport{};
  report.include(map.report, "transform");
  if (report.converged()) report = refined;

  run.timed(Phase::write, [&] {
    add_map(results, land, map);
    if (!optimum) return;
    add_optimum(results, *optimum);
    const Flatness flatness =
        flatness_after(land.grid, map, invariant(*model, optimum->resource, optimum->multipliers));
    add_invariant(results, land.grid, map, flatness);
  });
  return results.commit(report);
}

}  // namespace

Command transform_command() {
  return {"transform",
          "the density-equalising map",
          {"grid", "density", "transform", "model", "output", "checkpoint", "random", "sweep"},
          {"density.png", "density.tif", "resource.png", "resource.tif", "map.png", "invariant.png"},
          run_transform,
          estimate_from_footprint<estimate_transform_footprint>};
}

}  // namespace equipart
