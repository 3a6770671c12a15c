#pragma once

#include <span>

#include "equipart/model/model.hpp"

namespace equipart {

/// Collective. Whether the loss and each lambda_j f_j are convex in S between the bounds. Interval arithmetic
/// proves that for most formulas. The others are tested at the values of list_probes, and searched for an
/// interval of negative curvature. `scale` is a typical size of S.
bool is_convex(const Measure& measure, const Model& model, std::span<const double> multipliers, double scale);

}  // namespace equipart
