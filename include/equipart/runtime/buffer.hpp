#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace equipart {

/// Zeroed memory, on huge pages when it is large: small-page faults cost more than most kernels here.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t bytes);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  void* base_ = nullptr;
  std::size_t mapped_ = 0;  // 0 when base_ is from the heap
};

/// A zeroed array. Vector loops may read and write up to `slack` entries past its end.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T> && std::is_trivially_default_constructible_v<T>);

 public:
  static constexpr std::size_t slack = 64;

  Buffer() = default;
  explicit Buffer(std::size_t size) : pages_((size + slack) * sizeof(T)), size_(size) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    pages_ = std::move(other.pages_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return static_cast<T*>(pages_.data()); }
  const T* data() const { return static_cast<const T*>(pages_.data()); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }

 private:
  Pages pages_;
  std::size_t size_ = 0;
};

}  // namespace equipart
