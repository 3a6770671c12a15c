#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace equipart {

/// The indices begin <= i < end.
struct Range {
  int begin = 0;
  int end = 1;

  int size() const { return std::max(end - begin, 0); }
  bool contains(int i) const { return begin <= i && i < end; }
  Range grown(int below, int above) const { return {begin - below, end + above}; }
  Range operator&(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

/// One integer for each of x, y and z.
using Triple = std::array<int, 3>;

/// A box of indices. An axis that is not in use holds the one index 0.
struct Box : std::array<Range, 3> {
  static Box of(const Triple& sizes) {
    return {{Range{0, sizes[0]}, Range{0, sizes[1]}, Range{0, sizes[2]}}};
  }

  Triple sizes() const { return {at(0).size(), at(1).size(), at(2).size()}; }
  std::size_t count() const { return static_cast<std::size_t>(at(0).size()) * at(1).size() * at(2).size(); }
  Box operator&(const Box& other) const { return {{at(0) & other[0], at(1) & other[1], at(2) & other[2]}}; }
  bool contains(const Box& other) const { return (*this & other) == other; }

  bool contains(const Triple& index) const {
    return at(0).contains(index[0]) && at(1).contains(index[1]) && at(2).contains(index[2]);
  }

  /// Grown along its first `dimension` axes.
  Box grown(int dimension, int below, int above) const {
    Box box = *this;
    for (int axis = 0; axis < dimension; ++axis) box[axis] = box[axis].grown(below, above);
    return box;
  }
  Box with(int axis, Range range) const {
    Box box = *this;
    box[axis] = range;
    return box;
  }
};

/// Calls visit(j, k) for each row of the box, in the order of memory.
template <class Visit>
inline void for_each_row(const Box& box, Visit&& visit) {
  if (box[0].size() == 0) return;
  for (int k = box[2].begin; k < box[2].end; ++k) {
    for (int j = box[1].begin; j < box[1].end; ++j) visit(j, k);
  }
}

/// Cuts the box into tiles of at most `sizes`, and calls visit(tile) for each.
template <class Visit>
inline void for_each_tile(const Box& box, const Triple& sizes, Visit&& visit) {
  for (int k = box[2].begin; k < box[2].end; k += sizes[2]) {
    for (int j = box[1].begin; j < box[1].end; j += sizes[1]) {
      for (int i = box[0].begin; i < box[0].end; i += sizes[0]) {
        visit(box & Box{{Range{i, i + sizes[0]}, Range{j, j + sizes[1]}, Range{k, k + sizes[2]}}});
      }
    }
  }
}

}  // namespace equipart
