#pragma once

#include "equipart/space/grid.hpp"

namespace equipart {

/// A box of cells with a margin, in which a site is an index and its neighbours are fixed steps away.
class Lattice {
 public:
  static constexpr float wall = -1;

  /// Collective. The whole grid on rank 0, with a margin of one; nothing on the others. Throws InputError if
  /// it has too many sites for an index, or rank 0 cannot hold `bytes` more for each.
  static Lattice on_root(const Grid& grid, const Field& density, double bytes);
  /// Collective. This rank's cells, with a margin of two that holds its neighbours'. Throws InputError
  /// likewise.
  static Lattice around_owned(const Grid& grid, const Field& density);

  int dimension() const { return dimension_; }
  const Box& box() const { return chances_.box(); }
  /// With the margin.
  int size() const { return static_cast<int>(box().count()); }
  int site(int i, int j, int k) const { return static_cast<int>(chances_.at(i, j, k) - chances_.data()); }
  Triple cell(int site) const {
    const Triple sizes = box().sizes();
    const int row = site / sizes[0];
    return {box()[0].begin + site % sizes[0], box()[1].begin + row % sizes[1],
            box()[2].begin + row / sizes[1]};
  }
  /// To the neighbours.
  std::span<const int> steps() const { return std::span(steps_).first(2 * dimension_); }

  /// The chance that the spark falls on each site. It is `wall` outside the grid and its mask.
  const float* chances() const { return chances_.data(); }
  float* chances() { return chances_.data(); }
  /// Rounds them to multiples of 2^-51, so that their sums are exact, and the same in any order.
  void make_sums_exact();

  /// Collective, for a lattice on rank 0. A field's whole values on its sites, and back.
  [[nodiscard]] Block<int> gather(const Grid& grid, const Field& values) const;
  [[nodiscard]] static Field scatter(const Grid& grid, const Block<int>& values);

 private:
  Lattice(int dimension, Block<float> chances);

  int dimension_;
  Block<float> chances_;
  std::array<int, 6> steps_{};
};

/// Sets target(cell) = value(site) for this rank's cells inside the mask.
template <class T, class Value>
void fill_inside(const Grid& grid, Block<T>& target, const Value& value) {
  for (const CellRun& run : grid.runs()) {
    T* row = target.at(run.i.begin, run.j, run.k);
    for (int n = 0; n < run.i.size(); ++n) row[n] = value(run.first_site + n);
  }
}

/// The field of value(source(cell)).
template <class T, class Value>
Field field_from(const Grid& grid, const Block<T>& source, const Value& value) {
  Field field(grid.measure());
  for (const CellRun& run : grid.runs()) {
    const T* row = source.at(run.i.begin, run.j, run.k);
    std::transform(row, row + run.i.size(), field.data() + run.first_site, value);
  }
  return field;
}

}  // namespace equipart
