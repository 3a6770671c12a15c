#pragma once

#include <petscmat.h>

#include "equipart/runtime/comm.hpp"
#include "runtime/vectors.hpp"

namespace equipart {

/// A PETSc matrix, made from this rank's rows, that multiplies plain arrays. Its methods are collective.
class SparseMap {
 public:
  struct Rows {
    std::vector<PetscInt> starts{0}, columns{};
    std::vector<double> values{};

    void add(std::int64_t column, double value) {
      columns.push_back(static_cast<PetscInt>(column));
      values.push_back(value);
    }
    void end_row() { starts.push_back(static_cast<PetscInt>(columns.size())); }
  };

  /// This rank holds `own_columns` entries of the vectors that it multiplies.
  SparseMap(const Comm& comm, const Rows& rows, std::int64_t own_columns);

  /// y = A x
  void apply(const double* x, double* y) const { run(MatMult, x, wide_, y, tall_); }
  /// x = A^T y
  void apply_transpose(const double* y, double* x) const { run(MatMultTranspose, y, tall_, x, wide_); }

 private:
  void run(PetscErrorCode (*product)(Mat, Vec, Vec), const double* in, const OwnedVec& source, double* out,
           const OwnedVec& target) const;

  Owned<Mat, MatDestroy> matrix_;
  OwnedVec wide_, tall_;  // without arrays of their own
};

}  // namespace equipart
