#include "app/optimum.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

Footprint estimate_allocate_footprint(const Deck& /*deck*/, int /*dimension*/, bool /*density_changes*/) {
  return {.memory = 32, .result = 16};
}

ExitCode run_allocate(Run& run) {
  Results results(run);
  const Landscape land = run.timed(
      Phase::read, [&] { return read_landscape(run.comm(), run.deck(), estimate_allocate_footprint); });
  const Model model = run.timed(Phase::read, [&] { return read_model(run.deck(), land.grid); });

  const Allocation optimum = find_optimum(run, results.loop(), land.density, model);

  run.timed(Phase::write, [&] {
    results.begin(land);
    results.add(quantities::density, results.cells(land.density));
    add_optimum(results, optimum);
  });
  return results.commit(optimum.report);
}

}  // namespace

Command allocate_command() {
  return {"allocate",
          "the static optimum, its multipliers and cost",
          {"grid", "density", "model", "output", "checkpoint", "random", "sweep"},
          {"density.png", "density.tif", "resource.png", "resource.tif"},
          run_allocate,
          estimate_from_footprint<estimate_allocate_footprint>};
}

}  // namespace equipart
