#include "equipart/learning/fit.hpp"

#include <cmath>
#include <numeric>

#include "equipart/runtime/error.hpp"
#include "learning/learner.hpp"
#include "learning/principal_axes.hpp"
#include "learning/sketch.hpp"

namespace equipart {
namespace {

/// `fit` is from the Gram matrix, which does not resolve directions with a singular value under about 1e-4.
/// Along one, the risk falls by at most that times the root mean square residual, so a larger l1 penalty or
/// multiplier settles it. Under a smaller one, the fit without l1 bounds the least cost from below, and may
/// itself reach it.
LinearFit verify_weak_l1_fit(const Samples& samples, const FitOptions& options,
                             const std::vector<int>& suspects, LinearFit fit) {
  constexpr double max_unresolved_singular_value = 1e-4;
  const Comm& comm = samples.comm();
  const Regulariser& regulariser = options.regulariser;
  const double min_l1 = max_unresolved_singular_value * std::sqrt(2 * fit.risk);
  if (suspects.empty() || comm.any(regulariser.l1 + fit.multipliers[0] >= min_l1) ||
      !learning::has_nearly_collinear_feature(samples, suspects))
    return fit;

  FitOptions without_l1 = options;
  without_l1.regulariser.l1 = 0;
  without_l1.regulariser.l1_bound = INFINITY;
  LinearFit relaxed = fit_linear(samples, without_l1);
  const double lower_bound = relaxed.cost, norm = l1_norm(relaxed.model.weights);
  relaxed.cost += regulariser.l1 * norm;
  if (comm.any(norm <= regulariser.l1_bound && relaxed.cost < fit.cost)) fit = std::move(relaxed);
  if (comm.any(fit.cost - lower_bound > options.tolerance * fit.cost)) {
    fit.report.shortfall = fmt::format(
        "the features are nearly collinear, and with an l1 penalty or multiplier under {:.2g} the least cost "
        "is only "
        "known to lie from {:.6g} to {:.6g}; raise l1, remove it, or set l2 to {:g} or more",
        min_l1, lower_bound, fit.cost, learning::min_conditioning_l2);
  }
  return fit;
}

}  // namespace

double l1_norm(std::span<const double> weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0,
                         [](double sum, double w) { return sum + std::abs(w); });
}

double l2_norm(std::span<const double> weights) {
  return std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
}

double Regulariser::penalty(std::span<const double> weights) const {
  return l1 * l1_norm(weights) + l2 * std::pow(l2_norm(weights), 2) / 2;
}

std::vector<double> LinearModel::slopes() const {
  std::vector<double> slopes(weights.size());
  for (std::size_t j = 0; j < slopes.size(); ++j)
    slopes[j] = deviations[j] > 0 ? weights[j] / deviations[j] : 0;
  return slopes;
}

double LinearModel::offset() const {
  return intercept - std::inner_product(means.begin(), means.end(), slopes().begin(), 0.0);
}

std::vector<double> LinearModel::scores(const Samples& samples) const {
  return learning::scores_of(samples, *this, learning::all_rows(samples));
}

void validate(const FitOptions& options) {
  const Regulariser& given = options.regulariser;
  for (const auto& [name, value] : {std::pair{"l1", given.l1}, {"l2", given.l2}}) {
    if (!(value >= 0) || std::isinf(value))
      throw InputError("{} must be finite and not negative, but is {}", name, value);
  }
  for (const auto& [name, value] : {std::pair{"l1_bound", given.l1_bound}, {"l2_bound", given.l2_bound}}) {
    if (!(value > 0)) throw InputError("{} must be positive, but is {}", name, value);
  }
  if (!(options.tolerance >= 1e-12 && options.tolerance < 1))
    throw InputError("tolerance must be at least 1e-12 and under 1, but is {}", options.tolerance);
}

LinearFit fit_linear(const Samples& samples, const FitOptions& options) {
  learning::require_fit(samples, options, 1);
  if (auto fit = options.loss == FitLoss::squared ? learning::fit_by_sketch(samples, options) : std::nullopt)
    return *fit;
  const Regulariser& regulariser = options.regulariser;
  auto learner = learning::learner_for(samples, options, {learning::all_rows(samples)}, regulariser.l1 > 0);
  learner->leave_out(learning::Learner::none);
  if (regulariser.l2 >= learning::min_conditioning_l2 || samples.features() >= samples.global_size())
    return learner->finish(learner->solve(regulariser), regulariser, samples);

  std::vector<int> suspects = learner->collinear();
  samples.comm().broadcast(suspects);
  if (regulariser.l1 > 0 || std::isfinite(regulariser.l1_bound))
    return verify_weak_l1_fit(samples, options, suspects,
                              learner->finish(learner->solve(regulariser), regulariser, samples, &suspects));
  if (suspects.empty() || !learning::has_nearly_collinear_feature(samples, suspects)) {
    LinearFit fit = learner->finish(learner->solve(regulariser), regulariser, samples, &suspects);
    // Without a small pivot, a squared loss that does not converge shows a large condition number.
    if (fit.report.converged() || options.loss != FitLoss::squared) return fit;
  }
  learner = learning::make_principal_axes_learner(samples, options);
  learner->leave_out(learning::Learner::none);
  return learner->finish(learner->solve(regulariser), regulariser, samples);
}

Performance performance_of(const LinearModel& model, FitLoss loss, const Samples& samples) {
  return learning::performance_on(samples, learning::all_rows(samples), model, loss);
}

}  // namespace equipart
