#pragma once

#include <cmath>
#include <optional>

#include "equipart/transform/warp.hpp"

namespace equipart {

/// This rank's part of a Warp, with no communication. Points and their images are in cells from the lower
/// corner.
class Warp::Pieces {
 public:
  /// The least and the greatest of each coordinate.
  struct Bounds {
    Position low{INFINITY, INFINITY, INFINITY}, high{-INFINITY, -INFINITY, -INFINITY};

    void add(const Position& point);
    bool holds(const Position& point) const;
  };

  Pieces(Grid whole, CornerMap map, double share);

  /// Nothing unless it lies in one of this rank's cells.
  std::optional<Position> image_of(const Position& point) const;
  /// Nothing unless one of them goes there. Of several, as at a fold, it takes the least.
  std::optional<Position> source_of(const Position& point) const;

  Bounds bounds_before() const;
  Bounds bounds_after() const;

  Position to_cells(const Position& point) const;
  Position from_cells(const Position& point) const;

  const Grid grid;

 private:
  /// A way from one corner of a cell to the opposite one, by a step along each axis.
  struct Simplex {
    std::array<Triple, 4> corners;
  };
  struct Node {
    Box cells;
    Bounds bounds;
    int second = 0;  // child; the first follows it
  };

  Position corner(const Triple& index) const;
  bool is_inside(const Triple& cell) const;
  bool splits_by_other_diagonal(const Triple& cell) const;
  Simplex simplex(const Triple& cell, const Triple& axes, bool other_diagonal) const;
  std::optional<Position> source_in(const Triple& cell, const Position& point) const;
  void build(const Box& cells) const;

  CornerMap map_;
  Block<double> inside_;            // empty without a mask
  mutable std::vector<Node> tree_;  // of the cells' images; made on first use
};

}  // namespace equipart
