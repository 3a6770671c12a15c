#pragma once

#include <petscdm.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "equipart/numerics/program.hpp"
#include "equipart/runtime/buffer.hpp"
#include "equipart/runtime/comm.hpp"

namespace equipart {

/// The names of the first `dimension` coordinates: x, y, z.
std::vector<std::string> axis_names(int dimension = 3);

/// For messages: "x = 0.5, y = 2".
std::string describe_place(std::span<const double> coordinates);

/// Sites with positive weights, spread over ranks: the cells inside a mask, categories, or points.
/// An integral is the weighted sum over the sites. A rank may hold none.
class Measure {
 public:
  Measure(const Measure&) = delete;
  Measure& operator=(const Measure&) = delete;
  virtual ~Measure() = default;

  const Comm& comm() const { return comm_; }
  int dimension() const { return dimension_; }
  /// The number of sites on this rank.
  std::size_t size() const { return size_; }
  std::int64_t global_size() const { return global_size_; }
  /// The integral of 1.
  double total() const { return total_; }

  /// The weights of up to batch_size sites from `first`.
  const double* weights(std::size_t first) const { return weights_.data() + (equal_weights_ ? 0 : first); }

  struct Coordinates {
    const double* values;
    bool all_equal = false;  ///< then only the first is given
  };
  /// One coordinate of `count` sites from `first`. They may be written to `scratch`.
  virtual Coordinates coordinates(int axis, std::size_t first, int count, Batch& scratch) const = 0;
  double coordinate(int axis, std::size_t site) const;
  /// Where a site is, for messages.
  std::string describe(std::size_t site) const;

  /// Collective. The PETSc DM whose global vectors hold one entry for each site, or null if there is none.
  virtual DM dm() const { return nullptr; }

 protected:
  /// Collective. Every site weighs `weight`.
  Measure(const Comm& comm, int dimension, std::size_t size, double weight);
  /// Collective.
  Measure(const Comm& comm, int dimension, Buffer<double> weights);

 private:
  Comm comm_;
  int dimension_;
  std::size_t size_;
  std::int64_t global_size_;
  bool equal_weights_;
  Buffer<double> weights_;
  double total_ = 0;
};

/// Sites at listed positions; with no coordinates, categories.
class Points final : public Measure {
 public:
  /// Collective. `coordinates` holds one array for each axis, as long as this rank's `weights`.
  Points(const Comm& comm, Buffer<double> weights, std::vector<Buffer<double>> coordinates = {});

  Coordinates coordinates(int axis, std::size_t first, int count, Batch& scratch) const override;

 private:
  std::vector<Buffer<double>> coordinates_;
};

/// Calls visit(first, count) for each batch of `size` sites.
template <class Visit>
inline void for_each_batch(std::size_t size, Visit&& visit) {
  for (std::size_t first = 0; first < size; first += batch_size) {
    visit(first, static_cast<int>(std::min<std::size_t>(batch_size, size - first)));
  }
}

}  // namespace equipart
