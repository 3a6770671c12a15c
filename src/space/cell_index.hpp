#pragma once

#include <algorithm>

#include "equipart/space/grid.hpp"

namespace equipart {

/// In cells. A place so little under a face is on it: in binary, 0.3 is under three cells of 0.1.
constexpr double face_rounding = 1e-9;

/// The cell that holds a place along one axis, or else the nearest. A cell holds its lower face, and the last
/// one its upper face too.
inline int cell_index(const Geometry& geometry, int axis, double place) {
  const double cells =
      (place - geometry.lower[axis]) * geometry.cells[axis] / (geometry.upper[axis] - geometry.lower[axis]);
  return static_cast<int>(std::clamp(cells + face_rounding, 0.0, geometry.cells[axis] - 1.0));
}

}  // namespace equipart
