#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "equipart/model/model.hpp"

namespace equipart {

/// How good a resource is, measured afresh from the formulas.
struct Appraisal {
  double cost = 0;                   ///< int p L
  double cost_size = 0;              ///< int p |L|
  std::vector<double> spent{};       ///< int f_j
  std::vector<double> spent_size{};  ///< int |f_j|
  /// With phi = p L + sum lambda_j f_j: the integral of the part of phi' that the bounds do not stop, over
  /// that of |p L'| + sum |lambda_j f_j'| + |S phi''|. It is 0 at the optimum and at most 1.
  double residual = 0;
  std::int64_t sites_at_lower = 0;
  std::int64_t sites_at_upper = 0;
  std::int64_t sites_held = 0;  ///< whose bounds are equal; not counted in the other two
};

/// Collective.
[[nodiscard]] Appraisal appraise(const Field& density, const Model& model, const Field& resource,
                                 std::span<const double> multipliers);

/// The invariant m = -sum lambda_j f_j'(S) / L'(S), which equals p wherever the optimum is off its bounds.
/// NaN on a bound, and where L' is zero or infinite.
[[nodiscard]] Field invariant(const Model& model, const Field& resource, std::span<const double> multipliers);

}  // namespace equipart
