#pragma once

#include "allocation/multipliers.hpp"
#include "dynamics/setting.hpp"

namespace equipart {

/// The constraints on a rate of S: no change in an equality, and no worsening of an inequality that is tight.
/// Sets the multiplier of a slack one to 0.
std::vector<Constraint> on_rates(std::vector<Constraint> constraints, std::span<const double> spent,
                                 std::span<const double> size, std::span<double> multipliers);

/// Near a steady state a rate is a small difference, so this adds a share of the multipliers' terms to its
/// size.
void include_rounding_of_terms(Spending& rates, std::span<const double> multipliers, double share);

/// The steepest descent that keeps the budgets and bounds:
///
///     k v = -(p L' + sum lambda_j f_j'),   v = 0 where that would leave a bound,
///
/// with the multipliers at which int f_j' (v - g . grad S) = 0 for each equality, and for each inequality
/// that holds it back. Every method but `drift` is collective.
class Descent {
 public:
  Descent(Setting& setting, Coefficient friction);

  /// Writes v, and updates `multipliers`, which come in as a guess. False if v is not finite.
  bool solve(double time, const Field& resource, std::vector<double>& multipliers, Field& rate);
  /// The same at t = 0. Throws InputError, naming the place, if v is not finite.
  void solve_at_start(const Field& resource, std::vector<double>& multipliers, Field& rate);

  /// -g . grad S at the last solve, or null.
  const Field* drift() const { return drift_; }

 private:
  Descent(Setting& setting, const SiteTerms& terms, Coefficient friction);
  Spending respond(const std::vector<double>& multipliers, const Field& density, const Field& resource,
                   Field& rate);

  Setting& setting_;
  const Model& model_;
  Coefficient friction_;
  bool has_kinks_;
  TermProgram program_;
  const Field* drift_ = nullptr;
};

}  // namespace equipart
