#pragma once

#include <algorithm>

#include "equipart/runtime/buffer.hpp"
#include "equipart/space/box.hpp"

namespace equipart {

/// One rank's values on a box of global indices, stored as [z][y][x].
template <class T>
class Block {
 public:
  Block() = default;
  explicit Block(const Box& box) : box_(box), values_(box.count()) {}
  Block(const Box& box, T value) : Block(box) { std::ranges::fill(values_, value); }
  Block(const Box& box, Buffer<T> values) : box_(box), values_(std::move(values)) {}

  const Box& box() const { return box_; }
  std::ptrdiff_t stride(int axis) const {
    return axis == 0 ? 1 : std::ptrdiff_t{box_[0].size()} * (axis == 1 ? 1 : box_[1].size());
  }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  T* at(int i, int j = 0, int k = 0) { return data() + offset(i, j, k); }
  const T* at(int i, int j = 0, int k = 0) const { return data() + offset(i, j, k); }

  /// Moves to another box, keeping the memory if it is large enough. The values become arbitrary.
  void reshape(const Box& box) {
    box_ = box;
    if (box.count() > values_.size()) values_ = Buffer<T>(box.count());
  }

  Buffer<T> release() && { return std::move(values_); }

 private:
  std::ptrdiff_t offset(int i, int j, int k) const {
    return (i - box_[0].begin) + (j - box_[1].begin) * stride(1) + (k - box_[2].begin) * stride(2);
  }

  Box box_{{Range{0, 0}, Range{}, Range{}}};
  Buffer<T> values_;
};

/// Copies the values on `box`, which both blocks must hold.
template <class Source, class Target>
void copy(const Block<Source>& source, const Box& box, Block<Target>& target) {
  for_each_row(box, [&](int j, int k) {
    std::copy_n(source.at(box[0].begin, j, k), box[0].size(), target.at(box[0].begin, j, k));
  });
}

}  // namespace equipart
