#pragma once

#include "equipart/space/grid.hpp"
#include "equipart/space/shape.hpp"

namespace equipart {

/// Collective, with its result on rank 0. The polygons that the cells of each label cover, on a 2D grid.
/// Labels are given on the owned cells, from 0 to count - 1 or NaN. Throws InputError if they do not fit in
/// memory.
[[nodiscard]] std::vector<Shape> outlines_of(const Grid& grid, const Block<double>& labels,
                                             std::size_t count);

}  // namespace equipart
