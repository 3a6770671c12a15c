#pragma once

#include <petscmat.h>

#include <array>
#include <span>
#include <vector>

#include "runtime/vectors.hpp"

namespace equipart {

/// A sparse symmetric matrix of 2 x 2 blocks on one rank, factored in the order of its rows and without
/// pivoting. That is sound if it is positive definite, or is [A B'; B -C] with A and C so, in any order.
class PairSystem {
 public:
  using Pair = std::array<double, 2>;

  /// `blocks` are the rows and columns of all that may be set, in either triangle, and may repeat.
  PairSystem(int rows, const std::vector<std::array<int, 2>>& blocks);

  void clear();
  /// Adds to the block that was listed at `index`, and so to its mirror image. One on the diagonal must be
  /// symmetric.
  void add(std::size_t index, const std::array<Pair, 2>& block) {
    const auto [start, is_transposed] = places_[index];
    double* values = &values_[start];
    values[0] += block[0][0];
    values[is_transposed ? 2 : 1] += block[1][0];
    values[is_transposed ? 1 : 2] += block[0][1];
    values[3] += block[1][1];
  }

  /// False if a pivot vanishes.
  [[nodiscard]] bool factor();
  /// Replaces a right-hand side by the solution.
  void solve(std::span<Pair> values);

 private:
  struct Place {
    std::size_t start;
    bool is_transposed;
  };

  void hand_over();

  std::vector<PetscInt> starts_, columns_;  // of the upper triangle
  std::vector<double> values_;              // each block by columns
  std::vector<Place> places_;
  Owned<Mat, MatDestroy> matrix_, factors_;
  OwnedVec given_, found_;
};

}  // namespace equipart
