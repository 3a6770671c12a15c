#include "equipart/learning/path.hpp"

#include <algorithm>

#include "equipart/numerics/random.hpp"
#include "equipart/runtime/error.hpp"
#include "learning/learner.hpp"

namespace equipart {
namespace {

using learning::Learner, learning::Rows, learning::Solution;

constexpr int most_points = 1000, most_folds = 1000;

void validate(const CrossValidationOptions& path, const Samples& samples) {
  if (path.folds < 2 || path.folds > std::min<std::int64_t>(samples.global_size(), most_folds)) {
    throw InputError("there must be from 2 to {} folds, and no more than the {} rows, but there are {}",
                     most_folds, samples.global_size(), path.folds);
  }
  const auto points = path.strengths.empty() ? path.points : std::ssize(path.strengths);
  if (points < 2 || points > most_points)
    throw InputError("a path must have from 2 to {} points, but has {}", most_points, points);
  if (!std::ranges::all_of(path.strengths, [](double s) { return s >= 0 && std::isfinite(s); }))
    throw InputError("the strengths must be finite and not negative");
  if (!(path.l1 >= 0 && path.l2 >= 0 && path.l1 + path.l2 > 0)) throw InputError("a path must vary l1 or l2");
}

/// Each run of as many rows as there are folds is dealt out from a fold drawn by chance. So a table that is
/// sorted by its target gives folds that are alike, and one with a period gives them no pattern.
std::vector<Rows> deal_folds(const Samples& samples, const CrossValidationOptions& path) {
  const Random random(path.seed);
  std::vector<Rows> folds(path.folds);
  for (int row = 0; row < samples.size(); ++row) {
    const std::int64_t index = samples.global_index(row);
    folds[(index + random.from(index / path.folds).below(path.folds)) % path.folds].push_back(row);
  }
  return folds;
}

std::vector<double> strengths_for(const CrossValidationOptions& path, const Samples& samples, FitLoss loss,
                                  const Learner& learner) {
  std::vector<double> strengths = path.strengths;
  std::ranges::sort(strengths, std::greater());
  if (!strengths.empty()) return strengths;
  const bool is_wide = samples.features() >= samples.global_size();
  const double strongest =
      path.l1 > 0 ? learner.ample_l1() / path.l1 : (loss == FitLoss::squared ? 1000 : 10) / path.l2;
  const double decades = (path.l1 > 0 ? 4 : (loss == FitLoss::squared ? 8 : 6)) - (is_wide ? 2 : 0);
  for (int n = 0; n < path.points; ++n)
    strengths.push_back(strongest * std::pow(10, -decades * n / (path.points - 1)));
  samples.comm().broadcast(strengths);
  return strengths;
}

/// The folds count by their shares of the rows.
void add_test_figures(PathPoint& point, const std::vector<Performance>& folds,
                      const std::vector<double>& shares) {
  double variance = 0;
  for (std::size_t k = 0; k < folds.size(); ++k) {
    point.test_risk += shares[k] * folds[k].risk;
    point.test_error_rate += shares[k] * folds[k].error_rate;
  }
  for (std::size_t k = 0; k < folds.size(); ++k)
    variance += shares[k] * std::pow(folds[k].risk - point.test_risk, 2);
  point.test_risk_error = std::sqrt(variance / static_cast<double>(folds.size() - 1));
}

}  // namespace

RegularisationPath cross_validate(const Samples& samples, const FitOptions& options,
                                  const CrossValidationOptions& path) {
  validate(path, samples);
  learning::require_fit(samples, options, path.folds);
  std::vector<Rows> folds = deal_folds(samples, path);
  std::vector<double> shares(folds.size());
  std::ranges::transform(folds, shares.begin(), [&](const Rows& rows) {
    return samples.comm().sum(static_cast<double>(rows.size())) / static_cast<double>(samples.global_size());
  });
  const auto learner =
      learning::learner_for(samples, options, std::move(folds), options.regulariser.l1 + path.l1 > 0);

  RegularisationPath result;
  for (const double strength : strengths_for(path, samples, options.loss, *learner)) {
    Regulariser& regulariser = result.points.emplace_back(PathPoint{options.regulariser}).regulariser;
    regulariser.l1 = std::fma(strength, path.l1, regulariser.l1);
    regulariser.l2 = std::fma(strength, path.l2, regulariser.l2);
  }

  SolveReport report;
  double done = 0;
  const auto solve = [&](const Regulariser& regulariser) {
    Solution solution = learner->solve(regulariser);
    report.iterations += solution.report.iterations;
    report.include(solution.report,
                   fmt::format("at l1 = {:g} and l2 = {:g}", regulariser.l1, regulariser.l2));
    path.progress(++done / static_cast<double>((path.folds + 1) * result.points.size()));
    return solution;
  };

  std::vector<std::vector<Performance>> tests(result.points.size());
  for (int fold = 0; fold < path.folds; ++fold) {
    learner->leave_out(fold);
    for (std::size_t n = 0; n < tests.size(); ++n)
      tests[n].push_back(learner->score(solve(result.points[n].regulariser).coefficients, fold));
  }

  learner->leave_out(Learner::none);
  Solution best;
  for (std::size_t n = 0; n < tests.size(); ++n) {
    PathPoint& point = result.points[n];
    const Solution solution = solve(point.regulariser);
    point.weights.assign(solution.coefficients.begin(), solution.coefficients.end() - 1);
    point.training_risk = learner->score(solution.coefficients, Learner::none).risk;
    add_test_figures(point, tests[n], shares);
    learning::broadcast_scalars(samples.comm(), point.test_risk);
    // Where the risk is level, rounding must not choose.
    if (n == 0 || point.test_risk < (1 - 1e-7) * result.points[result.best].test_risk)
      result.best = n, best = solution;
  }
  best.report = report;
  result.fit = learner->finish(best, result.points[result.best].regulariser, samples);
  return result;
}

}  // namespace equipart
