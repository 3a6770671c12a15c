#pragma once

#include <span>
#include <vector>

namespace equipart::learning {

/// A square matrix, stored by rows, that starts as 0.
class Square {
 public:
  explicit Square(int size = 0) : size_(size), entries_(static_cast<std::size_t>(size) * size) {}

  int size() const { return size_; }
  double* operator[](int row) { return entries_.data() + static_cast<std::size_t>(row) * size_; }
  const double* operator[](int row) const { return entries_.data() + static_cast<std::size_t>(row) * size_; }
  std::span<double> entries() { return entries_; }

  void add(double factor, const Square& other) {
    for (std::size_t n = 0; n < entries_.size(); ++n) entries_[n] += factor * other.entries_[n];
  }

 private:
  int size_;
  std::vector<double> entries_;
};

}  // namespace equipart::learning
