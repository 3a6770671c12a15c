#pragma once

#include <memory>

#include "learning/quadratic.hpp"

namespace equipart::learning {

/// Fits one loss to the samples again and again, leaving out a fold or none. Every method is collective.
class Learner {
 public:
  static constexpr int none = -1;

  virtual ~Learner() = default;

  /// Leaves this fold out of the fits that follow. Throws InputError if a single class is left.
  virtual void leave_out(int fold) = 0;
  /// Starts from the last solution.
  virtual Solution solve(const Regulariser& regulariser) = 0;
  /// On the rows of a fold, or on all for `none`.
  virtual Performance score(const Coefficients& coefficients, int fold) const = 0;
  /// An l1 that makes all weights 0.
  virtual double ample_l1() const = 0;
  /// Among the rows that are not left out.
  virtual std::vector<int> collinear() const = 0;

  /// The fit to all rows that this solution is. `known_collinear` saves a call of collinear().
  LinearFit finish(const Solution& solution, const Regulariser& regulariser, const Samples& samples,
                   const std::vector<int>* known_collinear = nullptr) const;

 protected:
  explicit Learner(Scaling scaling = {}) : scaling_(std::move(scaling)) {}

  Scaling scaling_;
};

/// Collective. Throws InputError if an option is out of range, or the samples are too few or too large.
void require_fit(const Samples& samples, const FitOptions& options, int folds);

/// Collective. The folds part this rank's rows. `needs_l1` tells whether any fit will have an l1 penalty.
std::unique_ptr<Learner> learner_for(const Samples& samples, const FitOptions& options,
                                     std::vector<Rows> folds, bool needs_l1);

enum class Features { standardised, as_given };
/// The same, always in the space of the features.
std::unique_ptr<Learner> direct_learner(const Samples& samples, const FitOptions& options,
                                        std::vector<Rows> folds, Features features);

/// Collective.
Performance performance_on(const Samples& samples, const Rows& rows, const LinearModel& model, FitLoss loss);

}  // namespace equipart::learning
