#pragma once

#include "learning/learner.hpp"

namespace equipart::learning {

/// Collective. A learner for more features than rows, without an l1 penalty or bound. The weights then lie in
/// the span of the standardised rows, so it works in an orthonormal basis of that.
std::unique_ptr<Learner> row_space_learner(const Samples& samples, const FitOptions& options,
                                           std::vector<Rows> folds);

}  // namespace equipart::learning
