#pragma once

#include "facility/curve.hpp"

namespace equipart::facility {

/// Makes coarse copies of the demand, in which a node of the curve's tree becomes one point at its centroid.
/// A node is worth weight^a volume^(1 - a) facilities, and those of least worth are joined first. So each
/// facility gets about as many points, wherever it is.
class Pyramid {
 public:
  /// Collective. `exponent` is a.
  Pyramid(const Comm& comm, const Columns& points, double total_weight, double exponent);

  /// A copy with at least so many points on all ranks together, or all if there are fewer. Each is made
  /// from the last, which must be finer.
  [[nodiscard]] Columns next_copy(const Columns& last, std::int64_t least);
  /// Of each point of the last copy, in any unit.
  [[nodiscard]] std::vector<double> worths(const Columns& last) const;

 private:
  double exponent_;
  /// For each point: the logarithm of the worth of the smallest node that holds it and the one before.
  Buffer<std::uint16_t> seams_;
  std::vector<std::int64_t> histogram_;
  std::array<std::uint64_t, 2> beyond_;  // the keys next to this rank's, or one outside the tree
};

}  // namespace equipart::facility
