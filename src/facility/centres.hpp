#pragma once

#include "equipart/facility/surface.hpp"
#include "numerics/simd.hpp"

namespace equipart::facility {

/// Where the centres of a box of cells lie in the surface's space. Each coordinate is a factor of the cell's
/// column times a factor of its row.
class Centres {
 public:
  Centres(const Surface& surface, const Box& cells);

  /// From column i on. They may be read up to a whole pack past the end.
  const double* columns(int axis, int i) const { return &columns_[axis][i - cells_[0].begin]; }
  Place row(int j, int k) const {
    const Place& factors = rows_[j - cells_[1].begin];
    return {factors[0], factors[1], factors[2] * layers_[k - cells_[2].begin]};
  }
  double volume(int j) const { return volumes_[j - cells_[1].begin]; }
  Bounds bounds(const Box& cells) const;

 private:
  bool is_globe_;
  Box cells_;
  std::array<std::vector<double>, 3> columns_;
  std::vector<Place> rows_;
  std::vector<double> layers_, volumes_;
};

/// Cut across the axis with the most cells.
std::array<Box, 2> halves_of(const Box& cells);

}  // namespace equipart::facility
