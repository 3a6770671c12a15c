#include "app/warp_jobs.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

ExitCode run_warp(Run& run) {
  const Deck& deck = run.deck();
  const auto input = deck.find<std::filesystem::path>("warp.input");
  const auto spacing = deck.find<double>("warp.graticule");
  if (!input && !spacing) throw InputError("there is nothing to warp; set warp.input or warp.graticule");
  Results results(run);
  const SavedMap map = run.timed(Phase::read, [&] { return read_saved_map(run.comm(), deck); });

  if (input) {
    const WarpInput kind = classify_warp_input(run.comm(), *input);
    (kind == WarpInput::table ? warp_table : (kind == WarpInput::layer ? warp_layer : warp_raster))(
        run, results, map, *input);
  }
  if (spacing) warp_graticule(run, results, map, *spacing);
  return results.commit({});
}

}  // namespace

Command warp_command() {
  return {"warp",
          "points, lines, polygons or a raster through a saved map, or back",
          {"warp", "output", "checkpoint", "sweep"},
          {"points.csv", "points.png", "shapes.geojson", "shapes.png", "warped.tif", "warped.png",
           "graticule.geojson", "graticule.png"},
          run_warp,
          estimate_warp_resources};
}

}  // namespace equipart
