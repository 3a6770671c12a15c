#pragma once

#include "equipart/runtime/progress.hpp"
#include "forest/stand_map.hpp"

namespace equipart {

/// Collective. Moves the breaks of a forest a site at a time, on all ranks at once, while it cools. The map's
/// lattice is around the owned cells, with exact sums. Its labels are those of the owned cells, and its
/// stands those of the whole forest.
void polish(const Grid& grid, StandMap& map, std::uint64_t seed, const Progress& progress);

}  // namespace equipart
