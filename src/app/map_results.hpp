#pragma once

#include "app/results.hpp"
#include "equipart/transform/flatness.hpp"

namespace equipart {

/// Collective. Adds the density as used, the mapped corners, their figures and the picture of the map.
void add_map(Results& results, const Landscape& landscape, const Transform& transform);

/// Collective. Adds the invariant in the new coordinates.
void add_invariant(Results& results, const Grid& grid, const Transform& transform, const Flatness& flatness);

}  // namespace equipart
