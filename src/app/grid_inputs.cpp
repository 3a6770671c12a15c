#include "app/grid_inputs.hpp"

#include <cmath>

#include "app/problem.hpp"
#include "equipart/runtime/memory.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

using Numbers = std::vector<double>;

/// Sets one corner of the box from the deck. If the file has placed it, the deck may only agree.
void read_corner(const Deck& deck, std::string_view key, const Geometry& geometry, bool placed,
                 std::array<double, 3>& corner) {
  const auto given = deck.find<Numbers>(key);
  if (!given) return;
  if (std::ssize(*given) != geometry.dimension) {
    throw InputError("{} has {} entries, but the grid has {} axes", deck.describe(key), given->size(),
                     geometry.dimension);
  }
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    if (!placed) corner[axis] = (*given)[axis];
    if (std::abs(corner[axis] - (*given)[axis]) > 0.01 * std::abs(geometry.spacing(axis))) {
      throw InputError("{} gives {}, but the density's file has {}; leave it out", deck.describe(key),
                       (*given)[axis], corner[axis]);
    }
  }
}

Geometry geometry_of_cells(const Deck& deck) {
  const auto cells = deck.get<Numbers>("grid.cells");
  if (cells.empty() || cells.size() > 3)
    throw InputError("{} must have 1, 2 or 3 entries", deck.describe("grid.cells"));
  Geometry geometry{.dimension = static_cast<int>(cells.size())};
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    if (cells[axis] < 1 || cells[axis] > Geometry::longest_axis) {
      throw InputError("{}: an axis needs from 1 to {} cells for its indices, not {}",
                       deck.describe("grid.cells"), Geometry::longest_axis, cells[axis]);
    }
    geometry.cells[axis] = static_cast<int>(cells[axis]);
  }
  return geometry;
}

}  // namespace

bool gives_mask(const Deck& deck) { return deck.gives("grid.mask") || deck.gives("grid.mask_file"); }

Geometry read_geometry(const Deck& deck, const RasterInfo* file) {
  Geometry geometry = file != nullptr ? file->geometry : geometry_of_cells(deck);
  if (file != nullptr && deck.gives("grid.cells") && geometry_of_cells(deck).cells != geometry.cells) {
    throw InputError("{} is {}, but the density's file has {} cells; leave it out",
                     deck.describe("grid.cells"), geometry_of_cells(deck).describe(), geometry.describe());
  }
  const bool placed = file != nullptr && file->has_coordinates;
  read_corner(deck, "grid.lower", geometry, placed, geometry.lower);
  for (int axis = 0; axis < geometry.dimension && file != nullptr && !placed; ++axis)
    geometry.upper[axis] += geometry.lower[axis];
  read_corner(deck, "grid.upper", geometry, placed, geometry.upper);
  geometry.validate();
  return geometry;
}

Geometry read_geometry_around(const Deck& deck, Geometry box) {
  read_corner(deck, "grid.lower", box, false, box.lower);
  read_corner(deck, "grid.upper", box, false, box.upper);
  box.validate();
  if (deck.gives("grid.cells")) {
    const Geometry given = geometry_of_cells(deck);
    if (given.dimension != box.dimension)
      throw InputError("{} has {} entries, but the events have {} coordinates", deck.describe("grid.cells"),
                       given.dimension, box.dimension);
    box.cells = given.cells;
  } else {
    double longest = 0;
    for (int axis = 0; axis < box.dimension; ++axis) longest = std::max(longest, box.spacing(axis));
    const int most = std::array{2048, 512, 96}[box.dimension - 1];
    for (int axis = 0; axis < box.dimension; ++axis)
      box.cells[axis] = std::max(static_cast<int>(std::lround(most * box.spacing(axis) / longest)), most / 4);
  }
  box.validate();
  return box;
}

Grid make_grid(const Comm& comm, const Deck& deck, const Geometry& geometry, const std::string& crs,
               const Footprint& bytes) {
  const auto owned = static_cast<double>(Partition(comm, geometry.dimension, geometry.cells).owned().count());
  require_memory(comm, owned * bytes.memory, fmt::format("a grid of {} cells", geometry.describe()));
  Geometry referenced = geometry;
  referenced.crs = crs;
  Grid grid(comm, referenced);
  if (const auto file = deck.find<std::filesystem::path>("grid.mask_file")) {
    RasterOptions options = matrix_options(deck);
    options.dataset = deck.find<std::string>("grid.mask_dataset");
    return deck.about("grid.mask_file", [&] { return masked_by_file(grid, crs, *file, options); });
  }
  if (!deck.gives("grid.mask")) return grid;
  const Formula inside = read_formula(deck, "grid.mask", geometry.dimension);
  return deck.about("grid.mask", [&] { return grid.masked(sample(grid.measure(), inside)); });
}

Grid read_grid(const Comm& comm, const Deck& deck, const Footprint& bytes) {
  return make_grid(comm, deck, read_geometry(deck, nullptr), "", bytes);
}

}  // namespace equipart
