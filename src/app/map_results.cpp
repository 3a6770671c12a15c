#include "app/map_results.hpp"

#include <cmath>

namespace equipart {
namespace {

/// Centred on 1. It spans at least a tenth either way, so that a flat field looks flat.
Scale around_one(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  double spread = 0.1;
  if (!values.empty()) {
    const auto most = values.begin() + std::ssize(values) * 95 / 100;
    std::ranges::nth_element(values, most, {}, [](double value) { return std::abs(value - 1); });
    spread = std::clamp(std::abs(*most - 1), spread, 1.0);
  }
  return {{1 - spread, 1 + spread}};
}

/// The map with NaN at the corners that touch no inside cell, where the lines of the mesh then break.
CornerMap inside_only(const Grid& grid, const CornerMap& map) {
  CornerMap inside;
  for (const Block<double>& places : map) {
    Block<double>& kept = inside.emplace_back(places.box(), NAN);
    for (const CellRun& run : grid.runs())
      copy(places,
           Box{{run.i, Range{run.j, run.j + 1}, Range{run.k, run.k + 1}}}.grown(grid.dimension(), 0, 1),
           kept);
  }
  return inside;
}

}  // namespace

void add_map(Results& results, const Landscape& landscape, const Transform& transform) {
  const Grid& grid = landscape.grid;
  results.add({.name = "density",
               .description = "Density as used, after floor and sea",
               .has_gaps = transform.walls.has_value()},
              transform.density);
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const std::string name = axis_names()[axis];
    results.store(
        {.name = "map_" + name, .description = "New " + name + " of each cell corner", .on_corners = true},
        transform.map[axis]);
  }
  Summary& summary = results.summary();
  summary.add("cell_error", transform.quality.cell_error);
  summary.add("folded_cells", transform.quality.folded_cells);
  summary.add("floor", transform.floor);
  summary.add("floor_mass", transform.floor_mass);
  summary.add("sea_mass", transform.sea_mass);
  if (transform.walls) {
    summary.add("steps", transform.walls->steps);
    summary.add("multigrid_iterations", transform.walls->iterations);
  }

  if (!results.wants_plots()) return;
  std::vector<Curve> mesh = transform.walls ? mapped_mesh(grid, inside_only(grid, transform.map))
                                            : mapped_mesh(grid, transform.map);
  if (grid.dimension() == 1)
    return results.plot("map",
                        {{{.title = "Density-equalising map", .x = "x", .y = "new x"}, std::move(mesh)}});
  results.plot("map", mapped_thumbnail(grid, transform.map, results.cells(landscape.density)),
               {"Density-equalising map", "new x", "new y", "density before the map"}, {}, mesh);
}

void add_invariant(Results& results, const Grid& grid, const Transform& transform, const Flatness& flatness) {
  const Quantity invariant{
      .name = "invariant", .description = "Invariant m / det ∇D, over the mean density", .has_gaps = true};
  results.store(invariant, flatness.ratio);
  results.summary().add("invariant_error", flatness.error);
  if (!results.wants_plots()) return;
  const Image image = mapped_thumbnail(grid, transform.map, flatness.ratio);
  results.plot("invariant", image, {invariant.description, "new x", "new y", "invariant"},
               around_one(image.values));
}

}  // namespace equipart
