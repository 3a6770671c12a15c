#pragma once

#include "equipart/transform/map.hpp"
#include "transform/wall_flow.hpp"

namespace equipart {

/// Carries the corners of a grid's inside cells along the flow of a diffusion with walls. They slide along a
/// wall, and never cross one. Every method is collective.
///
/// Ranks never hand corners over: each keeps those of its own cells, and covers wherever they have gone.
template <int D>
class WallTracer {
 public:
  WallTracer(const Grid& grid, const WalledHeat& heat);

  /// Moves the corners through the step that `heat` has just made.
  void follow(const WalledHeat& heat);

  /// Saves or loads the positions. The constructor must have had the density of the same time.
  void serialize(Archive& archive);

  CornerMap finish() &&;

 private:
  std::vector<std::size_t> carry(const std::vector<std::size_t>& corners);

  Grid grid_;
  WallFlow<D> flow_;
  CornerMap places_;                 // in cells
  std::vector<std::size_t> moving_;  // offsets in places_
  int reach_ = 8;                    // the layers of cells that are covered around the owned ones
};

}  // namespace equipart
