#pragma once

#include <array>

#include "equipart/space/block.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// Interpolates a vector field of D components, given at the nodes of a lattice, at one pack of points.
/// It uses Lagrange polynomials on `taps` nodes an axis: 2 (linear) or 4 (cubic).
///
/// Gather instructions are slow, so each point loads four neighbours along x at once and the loads are
/// transposed. Points that lie in consecutive cells, as most do, share their loads.
template <class T, int D, int taps>
class Interpolator {
 public:
  static constexpr int lanes = 32 / sizeof(T);
  using Pack = simd::Pack<T, lanes>;
  using Indices = simd::Pack<int, lanes>;
  using Vector = std::array<Pack, D>;

  /// A point in cell i reads the nodes from i - below to i + above.
  static constexpr int below = taps / 2 - 1, above = taps / 2;

  /// The components must share one box.
  explicit Interpolator(const std::array<Block<T>, D>& field) {
    for (int axis = 0; axis < D; ++axis) {
      for (int row = 0; row < rows; ++row)
        rows_[row][axis] =
            field[axis].data() + row % taps * field[0].stride(1) + row / taps * field[0].stride(2);
      origin_[axis] = field[0].box()[axis].begin + below;
      strides_[axis] = static_cast<int>(field[0].stride(axis));
    }
  }

  struct Place {
    Indices first;  // node of each point's stencil
    Vector fraction;
  };

  /// Node `base` plus `shift`, which is in cells and above -1024.
  Place locate(const std::array<Indices, D>& base, const Vector& shift) const {
    Place place{};
    simd::unrolled<D>([&](int axis) {
      // Adding 1024 rounds a tiny negative shift to cell 0, which keeps still points consecutive.
      const Indices whole = __builtin_convertvector(shift[axis] + 1024, Indices) - 1024;
      place.fraction[axis] = shift[axis] - __builtin_convertvector(whole, Pack);
      const Indices cell = base[axis] + whole - origin_[axis];
      place.first += axis == 0 ? cell : cell * strides_[axis];
    });
    return place;
  }

  Vector operator()(const Place& place) const {
    const Indices first = place.first;
    std::array<std::array<Pack, taps>, D> weights;
    simd::unrolled<D>([&](int axis) { weights[axis] = lagrange(place.fraction[axis]); });
    const RowWeights across = row_weights(weights);
    const bool consecutive = !simd::any(first - simd::lane_numbers<Indices>() - first[0]);
    const Columns columns = consecutive ? shared_columns(first[0], across) : own_columns(first, across);

    Vector result;
    simd::unrolled<D>([&](int c) {
      result[c] = weights[0][0] * columns[c][0];
      simd::unrolled<taps - 1>([&](int m) { result[c] += weights[0][m + 1] * columns[c][m + 1]; });
    });
    return result;
  }

 private:
  static constexpr int rows = D == 2 ? taps : taps * taps;
  static constexpr bool two_halves = lanes == 8;
  using RowWeights = std::array<Pack, rows>;
  using Columns = std::array<std::array<Pack, 4>, D>;  // [component][tap along x], summed over the rows

  static std::array<Pack, taps> lagrange(Pack f) {
    if constexpr (taps == 2) {
      return {1 - f, f};
    } else {
      const Pack inner = f * (f - 1) * T{1. / 6}, outer = (f + 1) * (f - 2) * T{0.5};
      return {inner * (2 - f), outer * (f - 1), -outer * f, inner * (f + 1)};
    }
  }

  static RowWeights row_weights(const std::array<std::array<Pack, taps>, D>& weights) {
    if constexpr (D == 2) {
      return weights[1];
    } else {
      RowWeights products;
      simd::unrolled<rows>([&](int row) { products[row] = weights[1][row % taps] * weights[2][row / taps]; });
      return products;
    }
  }

  /// columns[c][m] = the sum over the stencil's rows of term(the rows' weights, row of component c, m).
  /// All sums advance together, row by row: one at a time, their addresses would not fit in the registers.
  template <int count, class Term>
  Columns sum_rows(const RowWeights& across, const Term& term) const {
    Columns columns{};
#pragma GCC unroll 4
    for (int row = 0; row < rows; ++row) {
      simd::unrolled<count>([&](auto m) {
        simd::unrolled<D>([&](int c) { columns[c][m] += term(across[row], rows_[row][c], m); });
      });
    }
    return columns;
  }

  Columns shared_columns(std::ptrdiff_t first, const RowWeights& across) const {
    return sum_rows<taps>(across, [first](const Pack& weights, const T* row, int tap) {
      return weights * simd::load<T, lanes>(row + first + tap);
    });
  }

  Columns own_columns(Indices first, const RowWeights& across) const {
    Columns columns = sum_rows<4>(across, [first](const Pack& weights, const T* row, auto lane) {
      constexpr int k = lane;
      const auto own = simd::load<T, 4>(row + first[k]);
      if constexpr (two_halves) {
        return shuffle<k, k, k, k>(weights, weights) *
               __builtin_shufflevector(own, simd::load<T, 4>(row + first[k + 4]), 0, 1, 2, 3, 4, 5, 6, 7);
      } else {
        return weights[k] * own;
      }
    });
    simd::unrolled<D>([&](int c) { columns[c] = transposed(columns[c]); });
    return columns;
  }

  /// Picks from each group of four lanes: 0 to 3 from a, 4 to 7 from b.
  template <int... picks>
  static Pack shuffle(Pack a, Pack b) {
    if constexpr (two_halves) {
      return __builtin_shufflevector(a, b, (picks < 4 ? picks : picks + 4)...,
                                     (picks < 4 ? picks + 4 : picks + 8)...);
    } else {
      return __builtin_shufflevector(a, b, picks...);
    }
  }

  static std::array<Pack, 4> transposed(const std::array<Pack, 4>& m) {
    const Pack a = shuffle<0, 4, 1, 5>(m[0], m[1]), b = shuffle<0, 4, 1, 5>(m[2], m[3]);
    const Pack c = shuffle<2, 6, 3, 7>(m[0], m[1]), d = shuffle<2, 6, 3, 7>(m[2], m[3]);
    return {shuffle<0, 1, 4, 5>(a, b), shuffle<2, 3, 6, 7>(a, b), shuffle<0, 1, 4, 5>(c, d),
            shuffle<2, 3, 6, 7>(c, d)};
  }

  std::array<std::array<const T*, D>, rows> rows_;  // of the first node's stencil, for each component
  std::array<int, D> origin_;
  std::array<int, D> strides_;
};

}  // namespace equipart
