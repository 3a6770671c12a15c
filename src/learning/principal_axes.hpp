#pragma once

#include "learning/learner.hpp"

namespace equipart::learning {

/// The Gram matrix resolves the features only under an l2 penalty of at least this.
constexpr double min_conditioning_l2 = 1e-6;

/// Collective. Whether one of the features `suspects`, which the Gram matrix cannot tell from linear
/// combinations of the others, differs from such a combination by more than rounding.
bool has_nearly_collinear_feature(const Samples& samples, const std::vector<int>& suspects);

/// Collective. A learner for ill-conditioned features, without an l1 penalty or bound. It works in their
/// principal axes, where the Gram matrix is diagonal and so keeps its small eigenvalues. Axes along which the
/// rows differ only by rounding are left out, so the weights have the least norm.
std::unique_ptr<Learner> make_principal_axes_learner(const Samples& samples, const FitOptions& options);

}  // namespace equipart::learning
