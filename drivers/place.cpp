#include "app/place_results.hpp"
#include "commands.hpp"
#include "equipart/facility/theory.hpp"

namespace equipart {
namespace {

Footprint estimate_place_footprint(const Deck& deck, int dimension, bool /*density_changes*/) {
  const bool transforms =
      deck.get<bool>("output.plots") && deck.get<std::string>("place.transform") != "none";
  // The later part is for populated cells alone.
  return {.memory = transforms ? 48.0 + 16 * dimension : 32,
          .later_memory = 16.0 * (dimension + 2),
          .result = 16};
}

PlaceAnswer solve(Results& results, const PlaceInputs& inputs) {
  const Grid& grid = inputs.land.grid;
  facility::Plan plan = [&] {
    facility::Placement placement = inputs.placement();
    results.loop().run("placing", &grid, placement);
    return placement.plan();
  }();
  facility::ServiceAreas served = facility::service_areas(grid, inputs.surface, plan.sites);
  const double bound = facility::asymptotic_cost(inputs.land.density, grid.dimension(), inputs.options.power,
                                                 plan.sites.size());
  return {std::move(plan), std::move(served), bound};
}

ExitCode run_place(Run& run) {
  Results results(run);
  const PlaceInputs inputs =
      run.timed(Phase::read, [&] { return PlaceInputs(run.comm(), run.deck(), estimate_place_footprint); });
  run.timed(Phase::write, [&] { results.begin(inputs.land); });
  const PlaceAnswer answer = run.timed(Phase::solve, [&] { return solve(results, inputs); });
  run.timed(Phase::write, [&] {
    add_facilities(run, results, inputs, answer);
    if (results.wants_plots()) draw_facilities(run, results, inputs, answer);
  });
  return results.commit(answer.plan.report);
}

}  // namespace

Command place_command() {
  return {"place",
          "facility placement",
          {"grid", "density", "place", "output", "checkpoint", "random", "sweep"},
          {"facilities.csv", "facilities.geojson", "facilities.png", "transformed.png", "exponent.png",
           "service_area.tif", "service_areas.geojson"},
          run_place,
          estimate_place_resources};
}

}  // namespace equipart
