#pragma once

#include "equipart/dynamics/evolution.hpp"

namespace equipart {

/// Collective. Throws InputError if the velocity crosses the boundary of the grid's mask at `time`.
/// `top_speed` is in cells for each unit of time, and `duration` is how long this velocity acts.
///
/// Cells only approximate the boundary, so a tangent velocity does cross their faces. Where the mask has a
/// formula, the normal component on its exact boundary must be under 1e-4 of `top_speed`, as at a side of the
/// box. In any case, no streamline from a boundary cell may get more than a cell outside.
void require_along_mask(const Motion& motion, double time, double top_speed, double duration);

}  // namespace equipart
