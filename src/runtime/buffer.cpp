#include "equipart/runtime/buffer.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = 2UZ << 20;

/// Arrays that all began on a page boundary would compete for the same cache sets.
std::size_t next_stagger() {
  static std::atomic<std::size_t> count = 0;
  return (count++ % 16) * (4096 + 5 * cache_line);
}

}  // namespace

Pages::Pages(std::size_t bytes) {
  const bool large = bytes >= huge_page / 4;
  const std::size_t stagger = large ? next_stagger() : 0;
  const std::size_t alignment = large ? huge_page : cache_line;
  const std::size_t used = (bytes + stagger + alignment - 1) / alignment * alignment;
  std::size_t room = used + alignment;
  if (large) {
    base_ = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped_ = room;
  } else {
    base_ = std::calloc(room, 1);
  }
  if (base_ == nullptr || base_ == MAP_FAILED) abort_job(fmt::format("out of memory: {} bytes more", bytes));
  void* start = base_;
  std::align(alignment, used, start, room);
#ifdef MADV_HUGEPAGE
  if (large) madvise(start, used, MADV_HUGEPAGE);
#endif
  data_ = static_cast<char*>(start) + stagger;
}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(base_, other.base_);
  std::swap(mapped_, other.mapped_);
  return *this;
}

Pages::~Pages() {
  if (mapped_ != 0) {
    munmap(base_, mapped_);
  } else {
    std::free(base_);
  }
}

}  // namespace equipart
