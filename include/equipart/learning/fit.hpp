#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "equipart/learning/samples.hpp"
#include "equipart/runtime/report.hpp"

namespace equipart {

/// The loss of a score f, when the target is y.
enum class FitLoss {
  squared,  ///< (y - f)^2 / 2
  hinge,    ///< max(0, 1 - y f), for y = -1 or 1
  logistic  ///< log(1 + exp(-y f)), likewise
};

/// Adds l1 |w|_1 + l2 |w|_2^2 / 2 to the cost, and asks that |w|_1 <= l1_bound and |w|_2 <= l2_bound.
struct Regulariser {
  double l1 = 0, l2 = 0;
  double l1_bound = INFINITY, l2_bound = INFINITY;

  bool is_absent() const { return l1 == 0 && l2 == 0 && std::isinf(l1_bound) && std::isinf(l2_bound); }
  double penalty(std::span<const double> weights) const;
};

struct FitOptions {
  FitLoss loss = FitLoss::squared;
  Regulariser regulariser{};
  double tolerance = 1e-9;  ///< relative error of the cost
};

/// The score of a row x is intercept + sum of weight (x - mean) / deviation.
struct LinearModel {
  std::vector<double> weights{};
  double intercept = 0;
  std::vector<double> means{};
  std::vector<double> deviations{};  ///< with divisor n; 0 for a constant feature, whose weight is 0

  /// The weights for each unit of the features as given.
  std::vector<double> slopes() const;
  /// The score where all features are 0.
  double offset() const;
  /// Of this rank's rows.
  std::vector<double> scores(const Samples& samples) const;
};

double l1_norm(std::span<const double> weights);
double l2_norm(std::span<const double> weights);

struct LinearFit {
  LinearModel model;
  double risk = 0;  ///< the mean loss
  double cost = 0;  ///< with the penalty
  /// Of the two bounds: what would have to be added to l1 and l2 to get the same weights without them.
  std::array<double, 2> multipliers{};
  /// The features that are linear in those before them. They are sought only if l2 is 0, and there are more
  /// rows than features.
  std::vector<int> collinear{};
  SolveReport report{};
};

/// Each rank holds a few matrices with a row and a column for each feature.
constexpr int most_features = 5000;

/// Minimises the mean loss plus the penalty, within the bounds, on standardised features. The intercept is
/// free. If collinear features leave a choice and there is no regulariser, the weights have the least norm.
///
/// Collective. Throws InputError if the options are out of range, a value is not finite, there are no rows,
/// or classes are not -1 and 1, both present.
[[nodiscard]] LinearFit fit_linear(const Samples& samples, const FitOptions& options);

/// Throws InputError, naming the option, if one is out of range.
void validate(const FitOptions& options);

struct Performance {
  double risk;        ///< the mean loss
  double error_rate;  ///< the share of rows whose score and target differ in sign, with 0 as negative
};

/// Collective.
[[nodiscard]] Performance performance_of(const LinearModel& model, FitLoss loss, const Samples& samples);

}  // namespace equipart
