#pragma once

#include <vector>

#include "learning/square.hpp"

namespace equipart::learning {

/// The Cholesky factor of the part of a semidefinite matrix, plus a ridge, that belongs to some of its
/// indices. One joins or leaves in quadratic time. The diagonal is raised a little, so the part may be
/// singular.
class Factor {
 public:
  static constexpr double damping = 1e-10;  ///< of the diagonal

  const std::vector<int>& members() const { return members_; }

  /// Returns the share of its diagonal entry that the earlier members do not account for.
  double append(const Square& matrix, double ridge, int index);
  /// By its place among the members.
  void remove(std::size_t place);
  /// The right side is in the order of the members.
  std::vector<double> solve(std::vector<double> right_side) const;

 private:
  void solve_lower(std::vector<double>& values) const;

  std::vector<int> members_;
  std::vector<std::vector<double>> lower_;  // each row up to the diagonal, and then room for a pack
};

}  // namespace equipart::learning
