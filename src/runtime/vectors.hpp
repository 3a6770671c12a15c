#pragma once

#include <petscvec.h>

#include "equipart/runtime/petsc.hpp"

namespace equipart {

using OwnedVec = Owned<Vec, VecDestroy>;

/// This rank's entries of a vector, for as long as it lives.
template <class Entry, PetscErrorCode (*open)(Vec, Entry**), PetscErrorCode (*close)(Vec, Entry**)>
class Entries {
 public:
  explicit Entries(Vec vector) : vector_(vector) { check(open(vector_, &data_)); }
  Entries(const Entries&) = delete;
  Entries& operator=(const Entries&) = delete;
  ~Entries() { check(close(vector_, &data_)); }

  Entry* data() const { return data_; }

 private:
  Vec vector_;
  Entry* data_ = nullptr;
};

using Reading = Entries<const double, VecGetArrayRead, VecRestoreArrayRead>;
using Writing = Entries<double, VecGetArray, VecRestoreArray>;

}  // namespace equipart
