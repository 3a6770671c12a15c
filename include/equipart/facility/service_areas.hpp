#pragma once

#include "equipart/facility/surface.hpp"

namespace equipart::facility {

struct ServiceAreas {
  /// On the owned cells: the facility that is nearest to the centre, counted from 0. NaN outside the mask.
  Block<double> nearest;
  std::vector<double> areas;  ///< of each facility's cells; lengths in 1D, and volumes in 3D
};

/// Collective. `sites` are in the grid's coordinates. The first of several that are equally near serves.
[[nodiscard]] ServiceAreas service_areas(const Grid& grid, const Surface& surface,
                                         std::span<const Place> sites);

}  // namespace equipart::facility
