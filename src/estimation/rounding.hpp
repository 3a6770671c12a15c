#pragma once

#include "equipart/space/events.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// The spacing, in cells, of the coarsest lattice to which a coordinate of many events has been rounded, or 0
/// if there is none. Such heaps are an artefact of recording, not clusters of the density.
double detect_rounding_step(const Geometry& geometry, const Events& events);

}  // namespace equipart
