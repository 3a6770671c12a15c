#pragma once

#include "equipart/io/projection.hpp"

// Converts shapes and points to the coordinates of a grid, whose system is Geometry::crs. If either system is
// unknown, both are taken to be the same. All of this works on one rank, and throws InputError.

namespace equipart {

/// The western end of the 360 degrees in which a grid in longitude and latitude expresses longitudes.
[[nodiscard]] double get_west_longitude(const Geometry& grid);

enum class Clipping {
  none,     ///< every part is kept, once
  to_grid,  ///< parts away from the grid may be removed, so they need no image in its projection
};

/// Densifies and projects the edges. Longitudes count modulo 360: a part that crosses the seam of the grid's
/// system is split there.
void project_onto_grid(Layer& layer, const Geometry& grid, Clipping clipping);

/// The same for points in the system `crs`.
class PointProjection {
 public:
  PointProjection() = default;
  PointProjection(const std::string& crs, const Geometry& grid);

  /// A point that has no image becomes infinite, and it then returns false.
  [[nodiscard]] bool apply(std::span<Vertex> points) const;

 private:
  Reprojection forward_;
  std::optional<double> west_;
};

/// The bounding box in longitude and latitude. It extends past 180 degrees if that makes it narrower.
[[nodiscard]] Extent compute_lon_lat_extent(Layer layer);

/// Throws unless the grid's coordinates mean the same in `crs`, to a tenth of a cell.
void check_same_crs(const std::string& crs, const Geometry& grid);

}  // namespace equipart
