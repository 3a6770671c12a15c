#pragma once

#include <optional>

#include "transform/tracer.hpp"

namespace equipart {

/// Where the corners of a rank's cells end up, as displacements in cells. These are in double precision,
/// since a corner may travel thousands of cells and end a millionth of a cell from its neighbour.
template <int D>
struct Displacement {
  Partition cells;
  std::array<Block<double>, D> along;
};

/// Collective. The displacement on `cells` of moving by `first`, and from there by `rest`, which is given on
/// a coarser grid over the same box. One that is absent moves nothing.
template <int D>
Displacement<D> compose(const Partition& cells, const std::optional<Shifts<D>>& first,
                        const std::optional<Displacement<D>>& rest);

}  // namespace equipart
