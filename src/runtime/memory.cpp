#include "equipart/runtime/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <limits>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr double gibibyte = 1 << 30;

SharedMemoryAccount* active_account = nullptr;

/// The tightest limit on this process's control group and its ancestors, in cgroup v1 or v2.
double control_group_limit() {
  double limit = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && !line.contains(":memory:")) continue;
    const std::string mount = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/'));; group = group.parent_path()) {
      std::ifstream file(mount + (group / (unified ? "memory.max" : "memory.limit_in_bytes")).string());
      if (double bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

double node_limit() {
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(installed, control_group_limit());
}

double address_space_left() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  double pages_in_use = 0;
  std::ifstream("/proc/self/statm") >> pages_in_use;
  return static_cast<double>(limit.rlim_cur) - pages_in_use * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

SharedMemoryAccount::SharedMemoryAccount(const Comm& comm, int group_index) {
  MPI_Comm_split_type(comm.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_);
  MPI_Win_allocate_shared(sizeof(Entry), sizeof(Entry), MPI_INFO_NULL, node_, static_cast<void*>(&own_entry_),
                          &window_);
  const Comm node(node_);
  entries_ = std::span(own_entry_ - node.rank(), node.size());  // the window is contiguous by default
  *own_entry_ = {0, group_index};
  MPI_Win_fence(0, window_);
  active_account = this;
}

SharedMemoryAccount::~SharedMemoryAccount() {
  active_account = nullptr;
  MPI_Win_free(&window_);
  MPI_Comm_free(&node_);
}

void SharedMemoryAccount::reserve(double bytes) {
  std::atomic_ref(own_entry_->bytes) = std::max(own_entry_->bytes, bytes);
}

void SharedMemoryAccount::release() { std::atomic_ref(own_entry_->bytes) = 0; }

double SharedMemoryAccount::get_bytes_of_other_groups() const {
  double bytes = 0;
  for (Entry& entry : entries_) {
    if (entry.group_index != own_entry_->group_index) bytes += std::atomic_ref(entry.bytes);
  }
  return bytes;
}

void require_memory(const Comm& comm, double bytes, std::string_view what) {
  // Each group writes before it reads, so of two that start together at least one sees the other.
  if (active_account != nullptr && bytes <= node_limit()) active_account->reserve(bytes);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const double node_bytes = Comm(node).sum(bytes);
  MPI_Comm_free(&node);

  const auto require = [&](double needed, double limit, std::string_view holder) {
    if (needed <= limit) return;
    throw InputError(
        "{} needs about {:.1f} GiB of memory on one {}, which has {:.1f} GiB; use fewer cells or more {}s",
        what, needed / gibibyte, holder, limit / gibibyte, holder);
  };
  comm.agree([&] {
    require(node_bytes, node_limit(), "node");
    require(bytes, address_space_left(), "rank");
    const double other_bytes = active_account != nullptr ? active_account->get_bytes_of_other_groups() : 0;
    if (other_bytes == 0 || node_bytes + other_bytes <= node_limit()) return;
    throw InputError(
        "{} needs about {:.1f} GiB of memory on one node, which has {:.1f} GiB, of which other members of "
        "the sweep "
        "need {:.1f} GiB; raise sweep.ranks, so that fewer members run at once",
        what, node_bytes / gibibyte, node_limit() / gibibyte, other_bytes / gibibyte);
  });
}

}  // namespace equipart
