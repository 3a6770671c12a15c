#pragma once

#include "allocation/multipliers.hpp"
#include "allocation/site_solver.hpp"
#include "dynamics/setting.hpp"

namespace equipart {

/// What an implicit stage asks of one batch of sites: to minimise phi(S) + stiffness (S - anchor)^2 / 2.
struct StageProblem {
  const double* anchor = nullptr;
  Batch stiffness{}, guess{};
  /// The arrays that posing reads and writes. Their next batch is fetched while this one is solved.
  std::vector<const double*> streams{};
};

/// Sets the problem for `count` sites from `first`. The problem keeps its contents from the batch before. If
/// `again`, the sites have been posed before in this stage, and the guess is their last solution.
using Pose = std::function<void(std::size_t first, int count, bool again, StageProblem& problem)>;

/// Solves the stages of an implicit method, in one pass over the sites each, as a rule. The pass is made at
/// predicted multipliers. The last Newton step on them is not worth another pass: each site keeps dS/dlambda,
/// and whoever reads the stage next applies it.
class StageSolver {
 public:
  static constexpr double budget_tolerance = 2e-11;

  /// `tolerance` is that of the time integration.
  StageSolver(Setting& setting, double tolerance);

  /// Collective. `multipliers` come in as a guess. If `exact`, the last stage is solved again until it meets
  /// the budgets to rounding, and no correction is left. False if there is no solution.
  bool solve(double time, const Pose& pose, std::vector<double>& multipliers, bool exact);

  /// The last stage, before the correction.
  Field& uncorrected() { return resource_; }

  /// Reads one batch of the last stage.
  class Result {
   public:
    Result(const StageSolver& solver, std::size_t first)
        : solver_(solver),
          first_(first),
          resource_(solver.resource_.data() + first),
          lower_(solver.model_.lower.batch(first)),
          upper_(solver.model_.upper.batch(first)),
          give_(solver.give_.data() + first),
          shift_(solver.uniform_shift_),
          varying_(static_cast<int>(solver.slopes_.size())) {}

    simd::Doubles lower(int i) const { return simd::load(lower_ + i); }
    simd::Doubles upper(int i) const { return simd::load(upper_ + i); }
    /// 1 / (phi'' + stiffness), or 0 on a bound or a kink.
    simd::Doubles give(int i) const { return simd::load(give_ + i); }
    auto is_free(int i) const { return give(i) != 0; }
    simd::Doubles operator()(int i) const {
      simd::Doubles shift = simd::splat(shift_);  // of the price, sum lambda_j f_j'
      for (int n = 0; n < varying_; ++n) {
        const VaryingSlope& slope = solver_.slopes_[n];
        shift += slope.correction * simd::load(slope.values.data() + first_ + i);
      }
      const simd::Doubles s = simd::load(resource_ + i);
      return part_way_to_bounds(s - shift * give(i), s, lower(i), upper(i));
    }

   private:
    const StageSolver& solver_;
    std::size_t first_;
    const double *resource_, *lower_, *upper_, *give_;
    double shift_;
    int varying_;
  };

 private:
  struct VaryingSlope {
    int constraint;
    Field values;
    double correction = 0;  // of its multiplier
  };

  bool solve_power_law(std::size_t first, int count, std::span<const double> multipliers, SpendingSum& sum);
  void solve_formulas(std::size_t first, int count, SpendingSum& sum);

  Setting& setting_;
  const Field* density_ = nullptr;  // of the stage
  const Model& model_;
  double tolerance_;
  const std::optional<PowerLaw>& law_;
  SiteSolver solver_;
  Field resource_, give_;
  std::vector<double> uniform_slopes_;  // f_j' where it is a constant, and otherwise 0
  double uniform_shift_ = 0;
  std::vector<VaryingSlope> slopes_;
  StageProblem problem_;
};

}  // namespace equipart
