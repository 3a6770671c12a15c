#pragma once

#include "learning/quadratic.hpp"

namespace equipart::learning {

/// Rows, and what is kept of each.
struct WorkingRows {
  Rows rows{};
  std::vector<double> margins{};  ///< m = y f
  std::vector<double> pulls{};    ///< minus the slope of the loss in m, from 0 to 1
  std::vector<double> anchors{};  ///< for the hinge

  std::size_t size() const { return rows.size(); }
};

/// Newton's method, with the regulariser in each step, for a loss of the margin. The pull of a row is
///
///     1 / (1 + exp(m))                          for the logistic loss, and
///     anchor + (1 - m) / width, within [0, 1]   for a hinge whose corner is rounded.
///
/// A row that is taken out of `working` goes on pulling as it last did. Every method is collective.
class Descent {
 public:
  Descent(const Samples& samples, const Scaling& scaling, const FitOptions& options, Rows rows,
          Coefficients start);

  /// Takes steps until the cost is within about `tolerance` of its least, or the coefficients have moved by
  /// `leash`. Returns an estimate of how far the cost is above its least.
  double descend(double tolerance, double leash = INFINITY);

  /// The mean loss of the working rows, with the true hinge, plus the penalty.
  double cost() const;
  /// Whether the coefficients, or the last step, put no row on the wrong side.
  bool separates() const;
  std::vector<double> margins_of(const Rows& rows) const;

  const Comm& comm() const { return samples_.comm(); }
  double count() const { return count_; }
  const Solution& solution() const { return solution_; }
  double distance_from(const Coefficients& other) const;

  WorkingRows working;
  double width = 1;

 private:
  bool has_all_right() const;
  void pulls_at(double length, std::vector<double>& pulls) const;
  void update_pulls();
  std::vector<int> free_features(const std::vector<double>& gradient) const;
  Square sampled_hessian(const std::vector<int>& features) const;
  Solution newton_aim(const std::vector<double>& gradient, bool may_reuse);
  double step_length(double penalty_curvature, double slope, double longest);

  const Samples& samples_;
  const Scaling& scaling_;
  FitOptions options_;
  double count_;
  Solution solution_;
  std::vector<double> pulled_;  // the sum of pull y (x, 1) over this rank's rows
  std::vector<double> shifts_;  // of the margins, in a whole step
  std::vector<double> trial_;   // pulls along the step
  Square hessian_;              // the last one
  std::vector<int> hessian_features_;
  double hessian_rows_;    // how many are drawn
  double damping_ = 1e-4;  // added to the Hessian's diagonal
};

/// The loss of one row.
inline double loss_at(FitLoss loss, double margin) {
  return loss == FitLoss::hinge ? std::max(1 - margin, 0.0)
                                : std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin)));
}

}  // namespace equipart::learning
