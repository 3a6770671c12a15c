#pragma once

#include <string_view>

#include "equipart/runtime/comm.hpp"

namespace equipart {

/// Collective. Throws InputError, naming `what`, unless each rank can hold `bytes`: together within their
/// node's memory and their control group's limit (SLURM's --mem), and each within its `ulimit -v`.
void require_memory(const Comm& comm, double bytes, std::string_view what);

/// While one lives, require_memory also counts what the other groups of ranks on the node have required.
class SharedMemoryAccount {
 public:
  /// Collective on the ranks of all groups, as the destructor is.
  SharedMemoryAccount(const Comm& comm, int group_index);
  SharedMemoryAccount(const SharedMemoryAccount&) = delete;
  SharedMemoryAccount& operator=(const SharedMemoryAccount&) = delete;
  ~SharedMemoryAccount();

  /// Records that this rank needs at least `bytes`.
  void reserve(double bytes);
  /// Records that this rank has freed its memory.
  void release();
  double get_bytes_of_other_groups() const;

 private:
  struct Entry {
    double bytes;
    int group_index;
  };

  MPI_Comm node_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  std::span<Entry> entries_;  // one for each rank of the node, in shared memory
  Entry* own_entry_ = nullptr;
};

}  // namespace equipart
