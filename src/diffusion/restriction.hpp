#pragma once

#include <array>
#include <vector>

#include "equipart/space/block.hpp"

namespace equipart {

/// Takes cell averages along one axis to at least half as many cells over the same length. A coarse cell's
/// mass is a difference of the fine cumulative mass, interpolated by quintics, so the total is kept.
class Restriction {
 public:
  static constexpr int widest = 7;  // fine cells under one stencil

  struct Stencil {
    int first = 0;
    int count = 0;
    std::array<float, widest> weights{};
    int centre = 0;  // the fine cell under the coarse cell's centre, from `first`
  };

  Restriction(int fine_cells, int coarse_cells) : fine_(fine_cells), coarse_(coarse_cells) {}

  Stencil stencil(int coarse_cell) const;
  /// The fine cells that these coarse cells read.
  Range sources(Range coarse_cells) const;

 private:
  int fine_;
  int coarse_;
};

/// Fills `box` of `coarse`.
void restrict_cells(const Block<float>& fine, const std::array<Restriction, 3>& axes, const Box& box,
                    Block<float>& coarse);

}  // namespace equipart
