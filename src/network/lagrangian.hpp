#pragma once

#include <deque>

#include "network/site_sums.hpp"

namespace equipart {

/// The augmented Lagrangian of the general model, with each constraint in the form c(x) = 0 or c(x) <= 0:
///
///     cost + stiffness |x - anchor|^2 / 2 + sum (mu^2 - lambda^2) / (2 rho),   mu = lambda + rho c,
///
/// where an inequality's mu is not less than 0. Every method that is not const is collective.
class Lagrangian {
 public:
  using Vector = std::vector<double>;

  /// A constraint at one time, or over the horizon.
  struct Row {
    const NetworkConstraint* constraint;
    int formula;
    std::vector<std::pair<int, double>> points;  ///< with their weights, which carry the sign of c
    double target;                               ///< with that sign too
    double multiplier = 0, penalty = 0;          ///< lambda and rho
    double excess = 0;                           ///< c

    bool is_inequality() const { return constraint->relation != Relation::equal; }
    double pull() const { return std::max(multiplier + penalty * excess, is_inequality() ? 0.0 : -INFINITY); }
  };

  /// The arguments must outlive it.
  Lagrangian(const Network& network, const GeneralModel& model, const Unknowns& of);

  /// Moves to x, where the methods below work, and gives the value there.
  double move_to(const Vector& x);
  Vector gradient();
  /// Of the cost alone, and of one row's c.
  Vector cost_gradient();
  Vector gradient_of(const Row& row);
  /// Keeps the Hessian for the next two, which then do not depend on later moves.
  void linearise();
  /// Its diagonal, and the entries that join each level to the next: roughly, and without the terms in rho.
  std::array<Vector, 2> bands();
  Vector times(const Vector& direction);

  /// The integral over the horizon, if there is one.
  double cost() const;
  Standing standing(int point) const;

  const Unknowns& unknowns;
  std::vector<Row> rows;
  double cost_weight = 1, time = 0;
  double stiffness = 0;
  Vector anchor;

 private:
  using Table = SiteSums::Table;

  double point_weight() const { return unknowns.levels > 1 ? unknowns.step / 2 : 1; }
  double sum_of(const Row& row, const Table& table) const;
  void add_weight(const Row& row, double weight, Table& table) const;
  Table cost_weights() const;
  Table all_weights() const;
  Vector gradient_with(const Table& weights, double anchor_weight);

  int formulas_;  // the loss, and then the constraints
  std::deque<SiteSums> sums_;
  Table totals_;
  Vector x_, active_penalties_;
};

}  // namespace equipart
