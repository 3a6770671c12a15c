#pragma once

#include "dynamics/descent.hpp"
#include "dynamics/scheme.hpp"
#include "dynamics/stage_solver.hpp"

namespace equipart {

/// What the methods for the gradient flow k v = -(p L' + sum lambda_j f_j') share.
///
/// An implicit stage, S = B + h' v, is the static problem with a spring of stiffness k / h' to B. So it is a
/// scalar solve at each site and a search for the multipliers, and it meets the budgets and bounds exactly.
class ImplicitFlow : public Scheme {
 public:
  const Field& heading() const override { return rates_.front(); }
  std::vector<double> multipliers(double time) override;
  double first_step() const override;
  bool accept() override;
  void feel_jump(double time) override;
  void keep(Archive& archive) override;
  bool rate(double time, const double* state, double* derivative) override;
  bool adopt(double time, double step, const double* state) override;

 protected:
  /// `stage_times` run from 0 to 1. Throws InputError if the flow has no finite rate at the start.
  ImplicitFlow(Setting& setting, std::span<const double> stage_times, double stage_tolerance);

  /// At predicted multipliers, or if `exact` again and to the rounding of the budgets.
  bool solve_stage(int stage, const Pose& pose, bool exact);
  /// Solves the last stage again, exactly, and finishes the step again.
  virtual bool refine_end() = 0;

  StageSolver stages_;
  Field anchor_;
  std::vector<Field> rates_;    // v at each stage; the first is at the start of the step
  double time_ = 0, step_ = 0;  // of the last attempt
  double step_transport_ = 0;

 private:
  std::vector<double> predicted_multipliers(int stage) const;
  bool meets_budgets(const Appraisal& appraisal) const;

  std::span<const double> stage_times_;
  Descent descent_;
  std::vector<std::vector<double>> multipliers_;  // at each stage
  std::vector<double> multiplier_trend_;          // d lambda / dt over the last step
};

}  // namespace equipart
