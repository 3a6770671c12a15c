#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "equipart/runtime/comm.hpp"
#include "equipart/space/box.hpp"

namespace equipart {

/// A box of indices, cut along each axis into one part for each rank. Ranks are numbered as in PETSc's
/// DMDA, with x fastest.
class Partition {
 public:
  /// The cut with the least halo. Throws InputError if some rank would be left without a cell.
  Partition(const Comm& comm, int dimension, const Triple& sizes);

  /// Into how many parts that cuts each axis. Throws as it does.
  static Triple parts_for(int ranks, int dimension, const Triple& sizes);

  const Comm& comm() const { return comm_; }
  int dimension() const { return dimension_; }
  Triple sizes() const { return {cuts_[0].back(), cuts_[1].back(), cuts_[2].back()}; }
  Box whole() const { return Box::of(sizes()); }

  int parts(int axis) const { return static_cast<int>(cuts_[axis].size()) - 1; }
  Range range(int axis, int part) const { return {cuts_[axis][part], cuts_[axis][part + 1]}; }
  /// This rank's part along each axis.
  Triple place() const;
  int rank_at(const Triple& place) const { return place[0] + parts(0) * (place[1] + parts(1) * place[2]); }
  Box owned() const;

  /// The corners of these cells. Each rank owns the lower corners of its cells.
  Partition corners() const;
  /// The same space in other `sizes`, cut at nearly the same places. A part may be empty.
  Partition rescaled(const Triple& sizes) const;
  /// The same box, all of it on rank 0.
  Partition on_root() const;
  /// Collective. Joins neighbouring parts until each is `narrowest` wide, or spans its axis. The ranks then
  /// form several teams, each of which covers the whole box, with a communicator of its own. Nothing if no
  /// part is that narrow.
  std::optional<Partition> widened(int narrowest) const;

 private:
  Comm comm_;
  std::shared_ptr<MPI_Comm> team_;  // owns comm_, if that was made here
  int dimension_;
  std::array<std::vector<int>, 3> cuts_;
};

}  // namespace equipart
