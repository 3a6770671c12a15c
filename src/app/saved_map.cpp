#include "app/saved_map.hpp"

#include "equipart/runtime/memory.hpp"

namespace equipart {

namespace {

Raster open_map_dataset(const Comm& comm, const Deck& deck, const std::string& dataset) {
  auto path = deck.get<std::filesystem::path>("warp.map");
  if (std::error_code absent; comm.any(std::filesystem::is_directory(path, absent))) path /= "result.h5";
  return {comm, path, {.dataset = dataset, .needs_cell_areas = false}};
}

}  // namespace

RasterInfo read_saved_map_info(const Comm& comm, const Deck& deck) {
  return deck.about("warp.map", [&] {
    const Raster corners = open_map_dataset(comm, deck, "map_x");
    RasterInfo info = open_map_dataset(comm, deck, "density").info();
    // The centres of a single cell do not tell its size, but its corners do.
    Geometry& geometry = info.geometry;
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      const Geometry& around = corners.info().geometry;
      if (around.dimension != geometry.dimension || around.cells[axis] != geometry.cells[axis] + 1)
        throw InputError("{}: map_x does not lie on the corners of its density",
                         deck.get<std::filesystem::path>("warp.map").string());
      geometry.lower[axis] = around.centre(axis, 0);
      geometry.upper[axis] = around.centre(axis, geometry.cells[axis]);
    }
    return info;
  });
}

SavedMap read_saved_map(const Comm& comm, const Deck& deck) {
  constexpr double bytes_a_cell = 72;
  const auto share = deck.get<double>("warp.share");
  if (!(share >= 0 && share <= 1)) throw InputError("{} must be from 0 to 1", deck.describe("warp.share"));
  const RasterInfo info = read_saved_map_info(comm, deck);
  const Geometry& geometry = info.geometry;

  return deck.about("warp.map", [&] {
    const auto open = std::bind_front(open_map_dataset, comm, std::cref(deck));
    Grid grid(comm, geometry);
    require_memory(comm, bytes_a_cell * static_cast<double>(grid.owned().count()), "the map");
    if (const RasterWindow cells = open("density").read(grid.owned()); cells.has_nodata())
      grid = grid.masked(cells.present);
    CornerMap map;
    for (const std::string& axis : axis_names(geometry.dimension))
      map.push_back(open("map_" + axis).read(grid.owned().grown(geometry.dimension, 0, 1)).values);
    const auto direction =
        deck.get<bool>("warp.inverse") ? Warp::Direction::inverse : Warp::Direction::forward;
    return SavedMap{Warp(grid, std::move(map), direction, share), info.crs};
  });
}

}  // namespace equipart
