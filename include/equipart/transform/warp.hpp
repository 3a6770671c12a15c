#pragma once

#include <memory>

#include "equipart/space/shape.hpp"
#include "equipart/transform/map.hpp"

namespace equipart {

using Position = std::array<double, 3>;

/// A map of cell corners, continued to every point. It is linear on the simplices of each cell: in 2D, the
/// two triangles by which the cell is not folded. So it is one to one away from folded cells, and its inverse
/// is exact. Past the box, a point moves as the nearest point of the box does.
///
/// Each rank holds the map of its own cells. Every method is collective, and all ranks give the same points.
class Warp {
 public:
  enum class Direction { forward, inverse };

  /// Cells outside the grid's mask are not part of the map. With a `share` under 1, each corner goes only so
  /// far along the straight way to its place.
  Warp(Grid grid, CornerMap map, Direction direction, double share = 1);
  Warp(Warp&&) noexcept;
  Warp& operator=(Warp&&) noexcept;
  ~Warp();

  const Grid& grid() const;

  /// Returns how many lie where the map is not defined. Those are left as they are.
  std::int64_t carry(std::span<Position> points) const;

  /// Gives lines and polygons the vertices that they need, the same on both sides of a border. Forward, the
  /// image is exact; the inverse one is within a thousandth of a cell. The map must be in 2D.
  std::int64_t carry(std::span<Shape* const> shapes) const;

  /// The picture that results if a raster is carried: the value that arrives at the centre of
  /// each owned cell of `target`, and NaN if none does. read(window) gives the values on a box of source
  /// cells.
  [[nodiscard]] Block<double> carry(const Geometry& source,
                                    const std::function<Block<double>(const Box&)>& read,
                                    const Grid& target) const;

 private:
  class Pieces;
  std::unique_ptr<Pieces> pieces_;
  Direction direction_;
};

}  // namespace equipart
