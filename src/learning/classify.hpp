#pragma once

#include "learning/quadratic.hpp"

namespace equipart::learning {

/// Collective. Minimises the hinge or the logistic loss of these rows. `start` is within the bounds, or
/// empty; many rows then start from the fit to a few of them.
Solution classify(const Samples& samples, const Scaling& scaling, const FitOptions& options, const Rows& rows,
                  Coefficients start);

}  // namespace equipart::learning
