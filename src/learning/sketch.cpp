#include "learning/sketch.hpp"

#include <algorithm>

#include "learning/gram.hpp"
#include "learning/principal_axes.hpp"
#include "learning/row_groups.hpp"

namespace equipart::learning {
namespace {

constexpr int least_features = 64, most_passes = 5;
/// A step leaves about features / rows of the error in the cost.
constexpr double rows_for_each_feature = 500;

/// Sums over rows, with z = row - pivot, and the residual r = slopes'z + offset. The target's slope is -1.
struct ResidualSums : ColumnSums {
  std::vector<double> rz = z;
  double r = 0, rr = 0;
};

/// Collective. The pivot and the slopes are padded.
ResidualSums sum_residuals(const Samples& samples, const Rows& rows, const std::vector<double>& pivot,
                           const std::vector<double>& slopes, double offset) {
  const int width = samples.width();
  ResidualSums sums{ColumnSums(width)};
  for_each_group(samples, rows, [&](const auto& group) {
    const auto residuals = group.scores(width, pivot.data(), slopes.data(), offset);
    for (const double residual : residuals) sums.r += residual, sums.rr += residual * residual;
    for (int j = 0; j < width; j += simd::lanes<double>) {
      sums.add(group, j, pivot.data());
      add_multiples(group, residuals, j, pivot.data(), sums.rz.data());
    }
  });
  for (std::span<double> part :
       {std::span(sums.z), std::span(sums.zz), std::span(sums.rz), {&sums.r, 1}, {&sums.rr, 1}})
    samples.comm().reduce(part, MPI_SUM);
  return sums;
}

/// Whether each column varies about as much in both.
bool are_alike(const Scaling& a, const Scaling& b) {
  return std::ranges::equal(a.deviations, b.deviations,
                            [](double x, double y) { return std::abs(x - y) <= 0.1 * y; });
}

}  // namespace

std::optional<LinearFit> fit_by_sketch(const Samples& samples, const FitOptions& options) {
  const int features = samples.features(), one = features + 1;
  const auto count = static_cast<double>(samples.global_size());
  if (features < least_features || count < 4 * rows_for_each_feature * features) return std::nullopt;
  const std::vector<double> pivot = pivot_of(samples);
  const Rows rows = all_rows(samples);
  const Square gram = gram_of(samples, pivot, thinned(samples, rows, rows_for_each_feature * features));
  const Scaling drawn = scaling_from(samples.comm(), pivot, gram);
  Quadratic rough = least_squares(gram, drawn);
  if (options.regulariser.l2 < min_conditioning_l2 && samples.comm().any(!rough.collinear().empty()))
    return std::nullopt;

  // Here the intercept is the score at the pivot, less the pivot's target.
  Solution solution = rough.minimise(options.regulariser);
  Scaling scaling = drawn;
  double last_gain = 0;
  for (int pass = 1; pass <= most_passes; ++pass) {
    broadcast_solution(samples.comm(), solution);
    std::vector<double> slopes = scaling.model(solution.coefficients).slopes();
    slopes.push_back(-1);
    const ResidualSums sums =
        sum_residuals(samples, rows, padded(pivot), padded(slopes), solution.coefficients.back());
    scaling = scaling_from(samples.comm(), pivot, sums.z, sums.zz, count);
    if (!are_alike(drawn, scaling)) break;

    Coefficients origin = solution.coefficients;
    std::vector<double> gradient(one, sums.r / count);
    for (int j = 0; j < features; ++j) {
      origin[j] = slopes[j] * scaling.deviations[j];
      gradient[j] = sums.rz[j] * scaling.factor(j) / count;
    }
    const Square hessian = standardised(gram, scaling, 1 / gram[one][one]);
    solution = Quadratic(hessian, gradient, origin).minimise(options.regulariser);

    const Coefficients step = difference(solution.coefficients, origin);
    double gain = 0;  // the part of the change in the risk that rests on the sample
    for (int j = 0; j < one; ++j) gain += step[j] * dot({hessian[j], step.size()}, step) / 2;
    double risk = std::max(sums.rr / (2 * count) + dot(gradient, step) + gain, 0.0);
    broadcast_scalars(samples.comm(), gain, risk);
    const double shrinkage = gain < last_gain ? gain / last_gain : 1;
    if (samples.comm().any(gain * std::sqrt(shrinkage) <=
                           options.tolerance * (risk + 1e-12 * std::pow(scaling.deviations.back(), 2)))) {
      solution.coefficients.back() += intercept_shift(solution.coefficients, scaling, pivot);
      broadcast_solution(samples.comm(), solution);
      const LinearModel model = scaling.model(solution.coefficients);
      return LinearFit{model,
                       risk,
                       risk + options.regulariser.penalty(model.weights),
                       solution.multipliers,
                       {},
                       {pass, solution.report.shortfall}};
    }
    if (std::exchange(last_gain, gain) > 0 && shrinkage > 0.05) break;
  }
  return std::nullopt;
}

}  // namespace equipart::learning
