#pragma once

#include "equipart/runtime/report.hpp"
#include "equipart/transform/transform.hpp"

namespace equipart {

/// Moves single corners of a map to fit the volumes of their cells, until its cell error is within the
/// tolerance and no cell is folded, or neither improves any more. No move folds a cell. The result is no
/// longer the diffusion map, but differs from it only in detail. Corners slide along the box's walls, and
/// those on the edge of a walled mask stay where they are.
///
/// Collective. It updates the map's quality, and reports its sweeps and a tolerance that it missed. Throws
/// InputError unless the tolerance is positive.
SolveReport refine(const Grid& grid, Transform& transform, double tolerance,
                   const Progress& progress = ignore_progress);

}  // namespace equipart
