#include "equipart/cartogram/cartogram.hpp"

#include "app/cartogram_results.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

ExitCode run_cartogram(Run& run) {
  Results results(run);
  const RegionMap map = run.timed(Phase::read, [&] { return read_region_map(run); });

  const Layer cartogram = run.timed(Phase::solve, [&] {
    ProgressLine progress = run.progress_line("cartogram");
    std::vector<Shape> shapes = map.shapes();
    const int steps =
        make_cartogram(run.comm(), shapes, map.targets,
                       {run.deck().get<double>("cartogram.tolerance"), results.loop().watching(progress)});
    results.summary().add("steps", std::int64_t{steps});
    return map.with(std::move(shapes));
  });

  return results.commit(run.timed(Phase::write, [&] { return add_cartogram(run, results, map, cartogram); }));
}

}  // namespace

Command cartogram_command() {
  return {"cartogram",
          "polygons and their values to a map with areas in proportion",
          {"cartogram", "output", "checkpoint", "sweep"},
          {"cartogram.geojson", "original.geojson", "regions.csv", "cartogram.png"},
          run_cartogram,
          estimate_cartogram_resources};
}

}  // namespace equipart
