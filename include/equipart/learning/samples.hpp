#pragma once

#include <cstdint>
#include <span>

#include "equipart/runtime/buffer.hpp"
#include "equipart/runtime/comm.hpp"

namespace equipart {

/// A table of numbers, split over ranks by consecutive rows. A row holds its features, and then its target.
class Samples {
 public:
  /// Collective. Takes this rank's `size` rows from the front of `values`. A rank may have none.
  Samples(const Comm& comm, int features, int size, Buffer<double> values)
      : comm_(comm),
        features_(features),
        size_(size),
        first_(static_cast<std::int64_t>(comm.sum_before(size))),
        global_size_(comm.sum<std::int64_t>(size)),
        values_(std::move(values)) {}

  const Comm& comm() const { return comm_; }
  int features() const { return features_; }
  /// The numbers in a row.
  int width() const { return features_ + 1; }
  int size() const { return size_; }
  std::int64_t global_size() const { return global_size_; }
  /// The number of one of this rank's rows in the whole table.
  std::int64_t global_index(int row) const { return first_ + row; }

  const double* operator[](int row) const { return values_.data() + static_cast<std::size_t>(row) * width(); }
  double target(int row) const { return (*this)[row][features_]; }

  /// Collective. The same rows, with only these features.
  [[nodiscard]] Samples with_features(std::span<const int> chosen) const;

 private:
  Comm comm_;
  int features_, size_;
  std::int64_t first_, global_size_;
  Buffer<double> values_;
};

}  // namespace equipart
