#pragma once

#include <span>

#include "equipart/model/model.hpp"

namespace equipart {

/// Collective. A lower bound on the dual function int min phi - sum lambda_j K_j, and so on the cost of any S
/// that meets the constraints. Each site's minimum is bounded by branch and bound in interval arithmetic,
/// which no dip of phi can escape. `scale` is a typical size of S. The bound may be
/// lower than it need be by about the relative `tolerance`.
double bound_dual_function(const Field& density, const Model& model, std::span<const double> multipliers,
                           double scale, double tolerance);

}  // namespace equipart
