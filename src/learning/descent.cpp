#include "learning/descent.hpp"

#include <numeric>

#include "equipart/numerics/random.hpp"
#include "learning/crossing.hpp"
#include "learning/gram.hpp"
#include "numerics/vector_math.hpp"

namespace equipart::learning {
namespace {

constexpr int most_steps = 500;

std::span<const double> weights_in(const Coefficients& all) { return std::span(all).first(all.size() - 1); }

/// For a Hessian that takes about as long as the two passes of a step, within what makes a useful one.
double affordable_rows(double rows, int width) {
  return 2000 + std::clamp(30 * rows / width, 25.0 * width, 200.0 * width);
}

/// The entries of these features, and the last.
std::vector<double> picked(const std::vector<double>& all, const std::vector<int>& features) {
  std::vector<double> some(features.size() + 1, all.back());
  std::ranges::transform(features, some.begin(), [&](int j) { return all[j]; });
  return some;
}

}  // namespace

Descent::Descent(const Samples& samples, const Scaling& scaling, const FitOptions& options, Rows rows,
                 Coefficients start)
    : samples_(samples),
      scaling_(scaling),
      options_(options),
      count_(samples.comm().sum(static_cast<double>(rows.size()))),
      solution_{std::move(start)},
      pulled_(samples.width()),
      hessian_rows_(affordable_rows(count_, samples.width())) {
  working.margins = margins_of(rows);
  working.pulls.resize(rows.size());
  working.anchors.assign(options.loss == FitLoss::hinge ? rows.size() : 0, 0.5);
  working.rows = std::move(rows);
}

std::vector<double> Descent::margins_of(const Rows& rows) const {
  return scores_of(samples_, scaling_.model(solution_.coefficients), rows, true);
}

double Descent::distance_from(const Coefficients& other) const {
  return comm().max(l2_norm(difference(solution_.coefficients, other)));
}

double Descent::cost() const {
  double sum = 0;
  for (const double margin : working.margins) sum += loss_at(options_.loss, margin);
  return comm().sum(sum) / count_ +
         comm().max(options_.regulariser.penalty(weights_in(solution_.coefficients)));
}

bool Descent::has_all_right() const {
  return !comm().any(std::ranges::any_of(working.margins, [](double margin) { return margin <= 0; }));
}

bool Descent::separates() const {
  double least_shift = 0, largest_shift = 0;
  for (std::size_t n = 0; n < working.size(); ++n) {
    least_shift = std::min(least_shift, shifts_[n]);
    largest_shift = std::max(largest_shift, shifts_[n]);
  }
  largest_shift = comm().max(largest_shift);
  return has_all_right() || (largest_shift > 1e-3 && comm().min(least_shift) > -1e-4 * largest_shift);
}

void Descent::pulls_at(double length, std::vector<double>& pulls) const {
  const std::size_t size = working.size();
  const double *margins = working.margins.data(), *shifts = shifts_.data(), *anchors = working.anchors.data();
  pulls.resize(size);
  double* const result = pulls.data();
  if (options_.loss == FitLoss::hinge) {
    const double steepness = 1 / width;
#pragma omp simd
    for (std::size_t n = 0; n < size; ++n) {
      const double pull = anchors[n] + (1 - margins[n] - length * shifts[n]) * steepness,
                   least = pull > 0 ? pull : 0;
      result[n] = least < 1 ? least : 1;
    }
    return;
  }
#pragma omp simd
  for (std::size_t n = 0; n < size; ++n) {
    const double margin = margins[n] + length * shifts[n];
    result[n] = 1 / (1 + std::exp(margin < 300 ? margin : 300));
  }
}

/// Only the rows whose pull has changed are read, which for the hinge are few.
void Descent::update_pulls() {
  shifts_.resize(working.size());
  pulls_at(0, trial_);
  std::swap(working.pulls, trial_);
  std::ranges::transform(working.pulls, trial_, trial_.begin(), std::minus());
  add_rows(samples_, scaling_, working.rows, trial_, pulled_);
}

/// A weight of 0 whose slope is within l1 has no cause to move yet. Leaving those out takes a copy of the
/// other columns, which pays only if they are few and the table is wide.
std::vector<int> Descent::free_features(const std::vector<double>& gradient) const {
  std::vector<int> all(samples_.features());
  std::ranges::iota(all, 0);
  std::vector<int> free = all;
  std::erase_if(free, [&](int j) {
    return solution_.coefficients[j] == 0 && std::abs(gradient[j]) < options_.regulariser.l1;
  });
  return 4 * free.size() < 3 * all.size() && samples_.global_size() < 20 * samples_.features() ? free : all;
}

/// Rows are drawn in proportion to their curvature. The gradient is exact, so that only slows the descent.
Square Descent::sampled_hessian(const std::vector<int>& features) const {
  const auto curvature = [&, steepness = 1 / width](double pull) {
    const double spread = pull * (1 - pull);
    return options_.loss == FitLoss::hinge && spread > 0 ? steepness : spread;
  };
  const double total = comm().sum(std::transform_reduce(working.pulls.begin(), working.pulls.end(), 0.0,
                                                        std::plus(), curvature)),
               sure = count_ > hessian_rows_ ? total / hessian_rows_ : 0;
  const Random lots(1);
  Rows drawn;
  std::vector<double> weights;
  for (std::size_t n = 0; n < working.size(); ++n) {
    const double own = curvature(working.pulls[n]);
    if (own == 0 || own < sure * lots.from(samples_.global_index(working.rows[n])).uniform()) continue;
    drawn.push_back(working.rows[n]);
    weights.push_back(std::max(own, sure));
  }
  if (std::ssize(features) == samples_.features())
    return standardised(gram_of(samples_, scaling_.means, drawn, weights), scaling_, 1 / count_);
  const Scaling scaling{picked(scaling_.means, features), picked(scaling_.deviations, features)};
  return standardised(gram_of(samples_.with_features(features), scaling.means, drawn, weights), scaling,
                      1 / count_);
}

Solution Descent::newton_aim(const std::vector<double>& gradient, bool may_reuse) {
  const std::vector<int> features = free_features(gradient);
  if (std::exchange(hessian_features_, features) != features || !may_reuse)
    hessian_ = sampled_hessian(features);
  // A sample that misses the few rows in which a feature varies would send its weight far away.
  const auto misses_a_feature = [&] {
    const int one = hessian_.size() - 1;
    for (int n = 0; n < one; ++n) {
      if (scaling_.deviations[features[n]] > 0 && hessian_[n][n] < 0.02 * hessian_[one][one]) return true;
    }
    return false;
  };
  while (hessian_rows_ < count_ && misses_a_feature())
    hessian_rows_ *= 4, hessian_ = sampled_hessian(features);
  Square hessian = hessian_;
  for (int j = 0; j < hessian.size(); ++j) damping_ = std::max({damping_, 1e-10 * hessian[j][j], 1e-20});
  for (int j = 0; j < hessian.size(); ++j) hessian[j][j] += damping_;
  Solution aim = Quadratic(hessian, picked(gradient, features), picked(solution_.coefficients, features))
                     .minimise(options_.regulariser);
  const Coefficients moved = std::exchange(aim.coefficients, Coefficients(gradient.size()));
  for (std::size_t n = 0; n < features.size(); ++n) aim.coefficients[features[n]] = moved[n];
  aim.coefficients.back() = moved.back();
  broadcast_solution(comm(), aim);
  return aim;
}

/// The cost is convex along the step. `slope` is its slope at the start.
double Descent::step_length(double penalty_curvature, double slope, double longest) {
  const auto slope_at = [&](double length) {
    pulls_at(length, trial_);
    std::ranges::transform(trial_, working.pulls, trial_.begin(), std::minus());
    return std::fma(length, penalty_curvature, slope) - comm().sum(dot(trial_, shifts_)) / count_;
  };
  const double at_end = slope_at(longest);
  if (at_end <= 0 || (at_end < -slope / 4 && at_end + slope_at(longest / 2) < 0)) return longest;
  return find_crossing(slope_at, {0, slope}, {longest, at_end}, -slope / 10);
}

double Descent::descend(double tolerance, double leash) {
  const Regulariser& regulariser = options_.regulariser;
  Coefficients& coefficients = solution_.coefficients;
  const Coefficients start = coefficients;
  double excess = INFINITY;
  bool may_reuse = false;
  update_pulls();
  for (int steps = 0; steps < most_steps; ++steps) {
    ++solution_.report.iterations;
    std::vector<double> gradient = pulled_;
    comm().reduce(std::span(gradient), MPI_SUM);
    for (double& entry : gradient) entry /= -count_;
    const Solution aim = newton_aim(gradient, may_reuse);
    solution_.multipliers = aim.multipliers;
    const Coefficients step = difference(aim.coefficients, coefficients);
    const auto weights = weights_in(coefficients), moves = weights_in(step);
    // The chord of |w|_1 lies above it, so a step that gains by the chord gains in truth.
    double slope = dot(gradient, step) + regulariser.l2 * dot(weights, moves) +
                   regulariser.l1 * (l1_norm(weights_in(aim.coefficients)) - l1_norm(weights));
    // Damping hides a slope of damping * step, which may go on for as far as the coefficients are long.
    double reach = l2_norm(step), penalty_curvature = regulariser.l2 * dot(moves, moves);
    const double before =
        std::exchange(excess, std::abs(slope) / 2 + damping_ * reach * (1 + l2_norm(coefficients)));
    broadcast_scalars(comm(), slope, reach, penalty_curvature, excess);
    solution_.report.shortfall = aim.report.shortfall;
    // Near the logistic minimum, a Hessian serves while it gains fast. If a fresh one does not, it needs more
    // rows.
    const bool is_slow = excess > before / 8, is_near = excess < 1e-3;
    if (is_slow && !may_reuse && (is_near || options_.loss == FitLoss::hinge)) hessian_rows_ *= 2;
    may_reuse = options_.loss == FitLoss::logistic && is_near && !is_slow;

    shifts_ = scores_of(samples_, scaling_.model(step), working.rows, true);
    const double longest = std::clamp((leash - distance_from(start)) / reach, 0.0, 1.0);
    const double length = slope < 0 ? step_length(penalty_curvature, slope, longest) : 0;
    for (std::size_t j = 0; j < step.size(); ++j)
      coefficients[j] = length == 1 ? aim.coefficients[j] : std::fma(length, step[j], coefficients[j]);
    for (std::size_t n = 0; n < working.size(); ++n) working.margins[n] += length * shifts_[n];
    update_pulls();

    if (options_.loss == FitLoss::logistic && regulariser.is_absent() && has_all_right())
      break;  // there is no minimum
    if (excess <= tolerance || (length == longest && longest < 1)) break;
    damping_ *=
        length == 1 || length == 0 ? (options_.loss == FitLoss::hinge ? 0.2 : 0.01) : (length < 0.5 ? 4 : 1);
  }
  return excess;
}

}  // namespace equipart::learning
