#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace equipart {

struct Pieces {
  int count = 0;
  std::vector<int> of_node;
};

/// Sets of the numbers 0, 1, 2, ..., which start apart.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : lower_(size) { std::ranges::iota(lower_, 0); }

  /// False if they were in one set already.
  bool join(int a, int b) {
    a = least(a);
    b = least(b);
    lower_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

  /// The sets are numbered in the order of their least members.
  Pieces numbered() && {
    int count = 0;
    for (int n = 0; n < std::ssize(lower_); ++n) lower_[n] = lower_[n] == n ? count++ : lower_[lower_[n]];
    return {count, std::move(lower_)};
  }

 private:
  int least(int member) {
    while (lower_[member] != member) member = lower_[member] = lower_[lower_[member]];
    return member;
  }

  std::vector<int> lower_;
};

}  // namespace equipart
