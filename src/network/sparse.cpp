#include "network/sparse.hpp"

namespace equipart {

SparseMap::SparseMap(const Comm& comm, const Rows& rows, std::int64_t own_columns) {
  const auto height = static_cast<PetscInt>(rows.starts.size() - 1),
             width = static_cast<PetscInt>(own_columns);
  check(MatCreate(comm.get(), matrix_.out()));
  Mat matrix = matrix_.get();
  check(MatSetSizes(matrix, height, width, PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetType(matrix, MATAIJ));
  // Of these two, PETSc passes over the one that is not for the matrix's type.
  check(MatSeqAIJSetPreallocationCSR(matrix, rows.starts.data(), rows.columns.data(), rows.values.data()));
  check(MatMPIAIJSetPreallocationCSR(matrix, rows.starts.data(), rows.columns.data(), rows.values.data()));
  check(VecCreateMPIWithArray(comm.get(), 1, width, PETSC_DECIDE, nullptr, wide_.out()));
  check(VecCreateMPIWithArray(comm.get(), 1, height, PETSC_DECIDE, nullptr, tall_.out()));
}

void SparseMap::run(PetscErrorCode (*product)(Mat, Vec, Vec), const double* in, const OwnedVec& source,
                    double* out, const OwnedVec& target) const {
  check(VecPlaceArray(source.get(), in));
  check(VecPlaceArray(target.get(), out));
  check(product(matrix_.get(), source.get(), target.get()));
  check(VecResetArray(source.get()));
  check(VecResetArray(target.get()));
}

}  // namespace equipart
