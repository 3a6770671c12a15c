#pragma once

#include "app/region_map.hpp"
#include "app/results.hpp"

namespace equipart {

/// Collective. Adds both maps, the table of regions, the picture and the figures, measured on what is
/// written.
SolveReport add_cartogram(Run& run, Results& results, const RegionMap& map, const Layer& cartogram);

}  // namespace equipart
