#pragma once

#include "learning/learner.hpp"

namespace equipart::learning {

/// Orthonormal vectors in the space of the standardised features.
struct FeatureBasis {
  std::vector<std::vector<double>> vectors{};
  /// The new feature k is the component along vector k over scales[k]. A penalty needs them all to be 1.
  std::vector<double> scales{};
  std::vector<int> collinear{};  ///< the features that the basis makes redundant, if it is known
};

std::vector<double> standardise_row(const Samples& samples, const Scaling& scaling, int row);

/// Collective. The rows in the new features.
Samples project_samples(const Samples& samples, const Scaling& scaling, const FeatureBasis& basis);

/// Collective. A learner whose weights lie in the span of `basis`. It takes no l1 penalty or bound.
std::unique_ptr<Learner> make_basis_learner(const Samples& samples, const FitOptions& options,
                                            std::vector<Rows> folds, Scaling scaling, FeatureBasis basis);

}  // namespace equipart::learning
