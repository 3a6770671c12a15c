#pragma once

#include "equipart/facility/surface.hpp"

namespace equipart::facility {

/// This rank's weighted points, in tiles of neighbours under a tree of boxes.
class Tiles {
 public:
  static constexpr int largest = 256;

  struct Node {
    Bounds box;
    std::size_t first, end;  ///< which points a tile has
    std::size_t next;        ///< the node after its descendants, which follow it
  };
  /// Each column may be read up to a whole pack past its end. A weight may be 0.
  struct View {
    std::array<const double*, 3> places;
    const double* weights;
    int count;
  };
  using Scratch = std::array<std::array<double, largest + 8>, 4>;

  Tiles() = default;
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;
  virtual ~Tiles() = default;

  /// The points with a weight, on all ranks.
  std::int64_t global_size() const { return global_size_; }
  /// The root comes first. A node without descendants is a tile.
  const std::vector<Node>& nodes() const { return nodes_; }
  virtual View view(const Node& tile, Scratch& scratch) const = 0;

  /// For each tile, a facility that was near it in the last pass. Any will do, but a near one saves time.
  mutable std::vector<std::size_t> hints;

 protected:
  std::int64_t global_size_ = 0;
  std::vector<Node> nodes_;
};

}  // namespace equipart::facility
