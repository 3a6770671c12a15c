#pragma once

#include "equipart/learning/fit.hpp"
#include "equipart/runtime/progress.hpp"

namespace equipart {

struct CrossValidationOptions {
  /// At strength s, the penalties are those of the fit's options plus s times these.
  double l1 = 1, l2 = 0;
  /// If empty: `points` of them in equal ratios, down from one that leaves the weights at or near 0.
  std::vector<double> strengths{};
  int points = 40;
  int folds = 5;
  int seed = 0;
  Progress progress = ignore_progress;
};

struct PathPoint {
  Regulariser regulariser;
  std::vector<double> weights{};  ///< from all rows
  double training_risk = 0;
  double test_risk = 0;        ///< the mean loss of the rows, each scored by the fit that left out its fold
  double test_risk_error = 0;  ///< its standard error, from the scatter of the folds
  double test_error_rate = 0;  ///< for classes
};

struct RegularisationPath {
  std::vector<PathPoint> points;  ///< strongest first
  std::size_t best = 0;           ///< the first with the least test risk
  LinearFit fit{};                ///< at that point, from all rows; its report covers the whole path
};

/// Fits at each strength, and cross-validates. Features are standardised once, on all rows. The folds are
/// drawn from the seed, and differ in size by at most one row.
///
/// Collective. Throws InputError as fit_linear does, and if leaving out a fold leaves a single class.
[[nodiscard]] RegularisationPath cross_validate(const Samples& samples, const FitOptions& options,
                                                const CrossValidationOptions& path);

}  // namespace equipart
