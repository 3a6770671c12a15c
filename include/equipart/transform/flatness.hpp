#pragma once

#include "equipart/transform/transform.hpp"

namespace equipart {

struct Flatness {
  /// On the owned cells: m / (det grad D  mean p), which is 1 where m = p. NaN where m is, outside the mask,
  /// and where the density was floored. With walls the mean is that of the cell's piece.
  Block<double> ratio;
  /// The mean of |ratio - 1| over the mapped volume of the other cells. NaN if there are none.
  double error = 0;
};

/// Collective. Carries a density m through the map, and measures how far from uniform it ends up.
[[nodiscard]] Flatness flatness_after(const Grid& grid, const Transform& transform, const Field& carried);

}  // namespace equipart
