#pragma once

#include <functional>

#include "cartogram/mesh.hpp"

namespace equipart {

/// How much of each region lies in each leaf of a mesh. A region's area under the mesh's map is then exactly
/// the sum of these areas, each times its triangle's expansion.
class Overlay {
 public:
  struct Cover {
    int region;
    double area;
  };

  /// The regions' outer rings run anticlockwise, and their holes clockwise. The mesh is one triangle.
  Overlay(Mesh& mesh, std::span<const Shape> regions);

  const std::vector<Cover>& covers(int leaf) const { return contents_[leaf].covers; }

  /// Splits leaves until none is too large.
  void refine(const std::function<bool(int leaf)>& is_too_large);

 private:
  struct Ring {
    int region;
    Path vertices;  // open
  };
  struct Content {
    std::vector<Ring> rings;  // by region
    std::vector<Cover> covers;
  };

  void measure(int triangle);
  void hand_down(int parent);

  Mesh& mesh_;
  std::vector<Content> contents_;  // of each triangle; empty unless it is a leaf
};

}  // namespace equipart
