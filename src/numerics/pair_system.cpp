#include "numerics/pair_system.hpp"

#include <algorithm>
#include <numeric>

namespace equipart {

PairSystem::PairSystem(int rows, const std::vector<std::array<int, 2>>& blocks) : starts_{0} {
  std::vector<std::vector<PetscInt>> by_row(rows);
  for (const auto& [one, other] : blocks) by_row[std::min(one, other)].push_back(std::max(one, other));
  for (std::vector<PetscInt>& row : by_row) {
    std::ranges::sort(row);
    std::ranges::unique_copy(row, std::back_inserter(columns_));
    starts_.push_back(static_cast<PetscInt>(columns_.size()));
  }
  for (const auto& [one, other] : blocks) {
    const int row = std::min(one, other);
    const auto found = std::lower_bound(columns_.begin() + starts_[row], columns_.begin() + starts_[row + 1],
                                        std::max(one, other));
    places_.push_back({4 * static_cast<std::size_t>(found - columns_.begin()), one > other});
  }
  values_.resize(4 * columns_.size());

  std::vector<PetscInt> lengths(starts_.size());
  std::adjacent_difference(starts_.begin(), starts_.end(), lengths.begin());
  check(MatCreateSeqSBAIJ(PETSC_COMM_SELF, 2, 2 * rows, 2 * rows, 0, lengths.data() + 1, matrix_.out()));
  check(MatSetOption(matrix_.get(), MAT_ROW_ORIENTED, PETSC_FALSE));
  hand_over();
  check(MatCreateVecs(matrix_.get(), given_.out(), found_.out()));
  Owned<IS, ISDestroy> as_given;
  check(ISCreateStride(PETSC_COMM_SELF, rows, 0, 1, as_given.out()));
  check(ISSetIdentity(as_given.get()));
  check(ISSetPermutation(as_given.get()));
  MatFactorInfo info;
  check(MatFactorInfoInitialize(&info));
  info.fill = 8;
  check(MatGetFactor(matrix_.get(), MATSOLVERPETSC, MAT_FACTOR_CHOLESKY, factors_.out()));
  check(MatCholeskyFactorSymbolic(factors_.get(), matrix_.get(), as_given.get(), &info));
}

void PairSystem::clear() { std::ranges::fill(values_, 0); }

void PairSystem::hand_over() {
  for (PetscInt row = 0; row + 1 < std::ssize(starts_); ++row) {
    const std::size_t first = starts_[row];
    check(MatSetValuesBlocked(matrix_.get(), 1, &row, starts_[row + 1] - starts_[row], &columns_[first],
                              &values_[4 * first], INSERT_VALUES));
  }
  check(MatAssemblyBegin(matrix_.get(), MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix_.get(), MAT_FINAL_ASSEMBLY));
}

bool PairSystem::factor() {
  hand_over();
  MatFactorInfo info;
  check(MatFactorInfoInitialize(&info));
  check(MatFactorClearError(factors_.get()));
  check(MatCholeskyFactorNumeric(factors_.get(), matrix_.get(), &info));
  MatFactorError error = MAT_FACTOR_NOERROR;
  check(MatFactorGetError(factors_.get(), &error));
  return error == MAT_FACTOR_NOERROR;
}

void PairSystem::solve(std::span<Pair> values) {
  check(VecPlaceArray(found_.get(), values[0].data()));
  check(VecCopy(found_.get(), given_.get()));
  check(MatSolve(factors_.get(), given_.get(), found_.get()));
  check(VecResetArray(found_.get()));
}

}  // namespace equipart
