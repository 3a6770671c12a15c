#pragma once

#include "equipart/runtime/comm.hpp"

namespace equipart {

/// This rank's part of `all` things, which are dealt out evenly and in order.
struct Share {
  Share(const Comm& comm, std::int64_t count)
      : first(count * comm.rank() / comm.size()),
        size(count * (comm.rank() + 1) / comm.size() - first),
        all(count) {}

  std::int64_t first, size, all;
};

/// Collective. The values of all ranks, in their order, on all ranks.
template <Plain T>
std::vector<T> everywhere(const Comm& comm, const std::vector<T>& own) {
  std::vector<T> all = comm.gather(own);
  comm.broadcast(all);
  return all;
}

}  // namespace equipart
