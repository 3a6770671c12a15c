#include "dynamics/implicit_flow.hpp"

#include <cmath>

#include "dynamics/feasible_state.hpp"
#include "space/integration.hpp"

namespace equipart {

ImplicitFlow::ImplicitFlow(Setting& setting, std::span<const double> stage_times, double stage_tolerance)
    : Scheme(setting),
      stages_(setting, stage_tolerance),
      anchor_(setting.new_field()),
      rates_(stage_times.size()),
      stage_times_(stage_times),
      descent_(setting, setting.options().friction),
      multipliers_(stage_times.size(), std::vector<double>(setting.model().constraints.size())),
      multiplier_trend_(multipliers_[0]) {
  for (Field& rate : rates_) rate = setting.new_field();
  descent_.solve_at_start(resource_, multipliers_[0], rates_[0]);
  moment_.appraisal = setting.appraise(0, resource_, multipliers_[0]);
}

double ImplicitFlow::first_step() const {
  double fastest = 0;
  for (std::size_t site = 0; site < resource_.size(); ++site) {
    fastest = std::max(fastest, std::abs(rates_[0][site]) / (std::abs(resource_[site]) + setting_.scale()));
  }
  return std::pow(setting_.options().tolerance, 1.0 / order()) / setting_.measure().comm().max(fastest);
}

std::vector<double> ImplicitFlow::multipliers(double time) {
  std::vector<double> now = multipliers_[0];
  descent_.solve(time, resource_, now, anchor_);
  return now;
}

/// Extends the polynomial through the last three stages.
std::vector<double> ImplicitFlow::predicted_multipliers(int stage) const {
  std::vector<double> guess(multiplier_trend_.size());
  const auto c = stage_times_;
  for (std::size_t j = 0; j < guess.size(); ++j) {
    if (stage == 1) guess[j] = c[1] * step_ * multiplier_trend_[j];
    for (int known = std::max(stage - 3, 0); known < stage; ++known) {
      double weight = 1;
      for (int other = std::max(stage - 3, 0); other < stage; ++other) {
        if (other != known) weight *= (c[stage] - c[other]) / (c[known] - c[other]);
      }
      guess[j] += weight * multipliers_[known][j];
    }
  }
  return guess;
}

bool ImplicitFlow::solve_stage(int stage, const Pose& pose, bool exact) {
  if (!exact) multipliers_[stage] = predicted_multipliers(stage);
  return stages_.solve(time_ + stage_times_[stage] * step_, pose, multipliers_[stage], exact);
}

bool ImplicitFlow::meets_budgets(const Appraisal& appraisal) const {
  const std::vector<Constraint>& constraints = setting_.model().constraints;
  for (std::size_t j = 0; j < constraints.size() && !setting_.options().fixed_multipliers; ++j) {
    if (constraints[j].relative_excess(appraisal.spent[j], appraisal.spent_size[j]) >
        4 * StageSolver::budget_tolerance)
      return false;
  }
  return true;
}

bool ImplicitFlow::accept() {
  // The linear correction meets linear budgets exactly, unless it ran into a bound.
  const auto appraise_end = [&] {
    return setting_.appraise(time_ + step_, stages_.uncorrected(), multipliers_.back());
  };
  Appraisal end = appraise_end();
  if (!meets_budgets(end)) {
    if (!refine_end()) return false;
    end = appraise_end();
  }
  moment_.appraisal = std::move(end);
  moment_.transport_cost += step_transport_;
  std::swap(resource_, stages_.uncorrected());
  std::swap(rates_.front(), rates_.back());
  const std::size_t last = stage_times_.size() - 1;
  for (std::size_t j = 0; j < multiplier_trend_.size(); ++j) {
    multiplier_trend_[j] =
        (multipliers_[last][j] - multipliers_[last - 1][j]) / ((1 - stage_times_[last - 1]) * step_);
  }
  multipliers_[0] = multipliers_[last];
  return true;
}

void ImplicitFlow::feel_jump(double time) {
  descent_.solve(time, resource_, multipliers_[0], rates_[0]);
  moment_.appraisal = setting_.appraise(time, resource_, multipliers_[0]);
}

bool ImplicitFlow::rate(double time, const double* state, double* derivative) {
  Field& inside = stages_.uncorrected();
  read_within_bounds(state, inside);
  const bool defined = descent_.solve(time, inside, multipliers_[0], anchor_);
  std::ranges::copy(anchor_, derivative);
  if (const Field* drift = descent_.drift()) std::ranges::transform(anchor_, *drift, derivative, std::plus());
  return defined;
}

bool ImplicitFlow::adopt(double time, double step, const double* state) {
  Field& end = stages_.uncorrected();
  std::copy_n(state, end.size(), end.begin());
  if (!restore_feasibility(setting_, end) || !descent_.solve(time, end, multipliers_[0], rates_.back()))
    return false;
  const Kinetics kinetics = setting_.kinetics();
  moment_.appraisal = setting_.appraise(time, end, multipliers_[0]);
  moment_.transport_cost +=
      step / 2 *
      integral_of([=](auto from, auto to) { return kinetics.transport(from) + kinetics.transport(to); },
                  rates_.front(), rates_.back());
  std::swap(resource_, end);
  std::swap(rates_.front(), rates_.back());
  return true;
}

void ImplicitFlow::keep(Archive& archive) {
  Scheme::keep(archive);
  archive.field("rate", rates_[0]);
  archive.numbers("multipliers", multipliers_[0]);
  archive.numbers("multiplier_trend", multiplier_trend_);
}

}  // namespace equipart
