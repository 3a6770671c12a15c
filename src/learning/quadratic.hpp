#pragma once

#include "learning/factor.hpp"
#include "learning/rows.hpp"

namespace equipart::learning {

struct Solution {
  Coefficients coefficients;
  std::array<double, 2> multipliers{};
  SolveReport report{};
};

/// Collective. Gives every rank the solution of rank 0, for the reason given at broadcast_scalars.
void broadcast_solution(const Comm& comm, Solution& solution);

/// The Gram matrix of centred rows, times `factor`, for the standardised features and then 1.
Square standardised(const Square& gram, const Scaling& scaling, double factor);

/// A quadratic model of the mean loss: g'(c - origin) + (c - origin)' H (c - origin) / 2. Every loss is
/// minimised through it. Each rank holds all of it, and it does not communicate.
class Quadratic {
 public:
  Quadratic(const Square& hessian, std::vector<double> gradient, Coefficients origin);

  /// With the penalty and within the bounds, to rounding. It starts from the last minimum.
  Solution minimise(const Regulariser& regulariser);

  /// The features that are linear in those before them.
  std::vector<int> collinear() const;
  /// How many features do not vary.
  int constants() const;

 private:
  double meet_l1_bound(double l1, double l2, double bound);
  void minimise_penalised(double l1, double l2);
  void sweep(double l1, double l2, double& gain);
  void choose_members(double l1, double l2);
  void step_members(double l1, double l2, double& gain);
  void update_slopes();
  void add_to_slopes(int feature, double change);

  int size_;
  Coefficients origin_;
  // With the intercept at its best for each choice of weights.
  Square hessian_;
  std::vector<double> gradient_, intercept_slopes_;
  double steepest_ = 0;  // the length of the gradient where all weights are 0

  std::vector<double> weights_, slopes_;  // the present point, and the gradient there
  Factor factor_;
  double factored_l2_ = 0;
  SolveReport report_;
};

/// The squared loss of the rows that have this Gram matrix, with all columns counted from its centre.
Quadratic least_squares(const Square& gram, const Scaling& scaling);

}  // namespace equipart::learning
