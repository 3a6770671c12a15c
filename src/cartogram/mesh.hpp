#pragma once

#include <cstdint>
#include <unordered_map>

#include "equipart/space/box.hpp"
#include "equipart/space/shape.hpp"

namespace equipart {

/// Right isosceles triangles, made by halving one large one, and a map that is linear on each. While no
/// triangle is turned over, the map is one to one, so it keeps polygons valid and apart.
class Mesh {
 public:
  struct Triangle {
    Triple corners;  ///< anticlockwise, from the right angle
    int parent = -1;
    int child = 0;  ///< the first of two, which has corner 1; or 0
  };

  /// One triangle, with a wide margin around the extent.
  explicit Mesh(const Extent& extent);

  const std::vector<Triangle>& triangles() const { return triangles_; }
  const std::vector<Vertex>& rest() const { return rest_; }
  /// Where the map takes each vertex.
  std::vector<Vertex>& moved() { return moved_; }
  /// Whether a vertex lies on the outline, and so must stay where it is.
  bool is_on_outline(int vertex) const { return on_outline_[vertex]; }
  double rest_area(int triangle) const;

  /// Halves a leaf, and as many others as it takes to leave no vertex on an edge. The map stays the same.
  void split(int leaf);
  /// Negative on the side of a split triangle's first child.
  double side(const Triangle& split, const Vertex& point) const {
    return turn(rest_[split.corners[0]], rest_[triangles_[split.child].corners[0]], point);
  }

  /// In depth-first order.
  std::vector<int> leaves() const;
  /// Sorts things that each touch a range of those leaves so that the ones within either half of a triangle
  /// come before those that span both. Elimination in that order, nested dissection, makes little fill.
  std::vector<int> dissection_order(const std::vector<Range>& touched) const;

  /// The exact image of a path, with a vertex wherever it crosses an edge.
  void carry(Path& path) const;

 private:
  static std::uint64_t edge(int from, int to) {
    return std::uint64_t{1} * from << 32 | static_cast<unsigned>(to);
  }
  void add(const Triple& corners, int parent);
  void add_crossings(int triangle, const Vertex& from, const Vertex& to, Path& path) const;
  Vertex image_of(const Vertex& point) const;

  std::vector<Vertex> rest_, moved_;
  std::vector<bool> on_outline_;
  std::vector<Triangle> triangles_;
  std::unordered_map<std::uint64_t, int> left_of_;  // the latest triangle on the left of each edge
};

}  // namespace equipart
