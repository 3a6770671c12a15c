#pragma once

#include "app/results.hpp"
#include "app/saved_map.hpp"

// Each reads its input, carries it through the map, and adds the results. They are collective, and throw
// InputError.

namespace equipart {

enum class WarpInput { table, layer, raster };

WarpInput classify_warp_input(const Comm& comm, const std::filesystem::path& path);
/// The cells that a raster has after a map of `box`.
Geometry read_warped_geometry(const Run& run, const Geometry& box, const std::filesystem::path& path);

/// A table of points, to points.csv.
void warp_table(Run& run, Results& results, const SavedMap& map, const std::filesystem::path& path);
/// A vector file, to shapes.geojson.
void warp_layer(Run& run, Results& results, const SavedMap& map, const std::filesystem::path& path);
/// A raster, to warped.tif.
void warp_raster(Run& run, Results& results, const SavedMap& map, const std::filesystem::path& path);
/// Lines `spacing` apart, to graticule.geojson.
void warp_graticule(Run& run, Results& results, const SavedMap& map, double spacing);

/// NAME.png: shapes of a map in 2D, before and after.
void draw_before_and_after(Results& results, const std::string& name, const SavedMap& map,
                           std::span<const Shape* const> before, std::span<const Shape* const> after);

/// Reports the points that the map could not carry.
void add_undefined(Run& run, Results& results, std::int64_t count);

}  // namespace equipart
