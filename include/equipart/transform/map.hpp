#pragma once

#include <cstdint>
#include <vector>

#include "equipart/space/grid.hpp"

namespace equipart {

/// Where each cell corner goes, in the grid's own coordinates: one block for each axis. A rank holds all
/// the corners of its cells, so those on a cut between ranks are held twice.
using CornerMap = std::vector<Block<double>>;

struct MapQuality {
  /// The sum of |volume of the mapped cell - its target|, over the total volume.
  double cell_error = 0;
  /// In 2D, the cells that neither diagonal splits into two triangles of positive area.
  /// In 1D and 3D, the cells whose volume is not positive.
  std::int64_t folded_cells = 0;
};

/// Collective. How nearly the mapped cells, with straight edges, have volumes in proportion to `density`,
/// which is given on the owned cells and has the mean `mean_density`. Cells where it is NaN are left out.
[[nodiscard]] MapQuality assess(const Grid& grid, const CornerMap& map, const Block<double>& density,
                                double mean_density);

/// The volume of each owned cell after the map, over its volume before: det grad D.
[[nodiscard]] Block<double> expansion(const Grid& grid, const CornerMap& map);

}  // namespace equipart
