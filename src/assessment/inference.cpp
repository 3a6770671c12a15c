#include "equipart/assessment/inference.hpp"

#include <cmath>

#include "equipart/space/halo.hpp"
#include "numerics/vector_math.hpp"

namespace equipart {
namespace {

/// Relative to Y. Rasters are often stored in single precision, so a smaller residual is no evidence.
constexpr double resolution = 1e-6;

/// The sums over all sites of the `count` numbers that terms(site) gives.
template <std::size_t count, class Terms>
std::array<double, count> sums_over(const Measure& measure, const Terms& terms) {
  std::array<double, count> sums{};
  for (std::size_t site = 0; site < measure.size(); ++site) {
    const std::array<double, count> own = terms(site);
    for (std::size_t n = 0; n < count; ++n) sums[n] += own[n];
  }
  measure.comm().reduce(std::span<double>(sums), MPI_SUM);
  return sums;
}

/// The value in the next cell along an axis; NaN if that is outside.
Field next_along(const Grid& grid, const Field& field, int axis) {
  Block<double> around(grid.owned().grown(grid.dimension(), 1, 1), NAN);
  copy(grid.to_block(field, NAN), grid.owned(), around);
  exchange_halo(grid.partition(), around, 1);
  Field next(grid.measure());
  for (const CellRun& run : grid.runs())
    std::copy_n(around.at(run.i.begin, run.j, run.k) + around.stride(axis), run.i.size(),
                &next[run.first_site]);
  return next;
}

/// 1 / sigma^2 at each site, times the site's measure for an integral.
Field precisions(const Observation& observed, bool for_integral) {
  Field weights(observed.grid.measure());
  for (std::size_t site = 0; site < weights.size(); ++site) {
    const double noise = observed.noise ? (*observed.noise)[site] : 1;
    weights[site] = (for_integral ? *weights.measure().weights(site) : 1) / (noise * noise);
  }
  return weights;
}

struct Projection {
  double scale, misfit;
  double least_misfit;  // that the resolution can tell from none
};

/// The c that makes the sum of weight (Y - c s)^2 least.
Projection project(const Field& y, const Field& s, const Field& weight) {
  const auto [ys, ss, yy] = sums_over<3>(y.measure(), [&](std::size_t i) {
    return std::array{weight[i] * y[i] * s[i], weight[i] * s[i] * s[i], weight[i] * y[i] * y[i]};
  });
  const double scale = ss > 0 ? ys / ss : 0;
  const auto [misfit] = sums_over<1>(
      y.measure(), [&](std::size_t i) { return std::array{weight[i] * std::pow(y[i] - scale * s[i], 2)}; });
  return {scale, misfit, resolution * resolution * yy};
}

double gradient_norm(const Grid& grid, const Field& values) {
  Field length(grid.measure());
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const Field next = next_along(grid, values, axis);
    for (std::size_t site = 0; site < next.size(); ++site) {
      const double slope = (next[site] - values[site]) / grid.geometry().spacing(axis);
      if (!std::isnan(slope)) length[site] += slope * slope;
    }
  }
  for (double& value : length) value = std::sqrt(value);
  return integral(length);
}

/// Noise alone makes neighbours' residuals differ by as much as they are large. Over m pairs the ratio of
/// sum (a^2 + b^2) to sum (a - b)^2 then has the mean 1 and the variance 1 / m, as has chi^2 / 2m on 2m
/// degrees.
void test_against_neighbours(const Observation& observed, const Field& prediction, const Projection& fit,
                             Match& match) {
  Field residual = observed.resource.clone();
  for (std::size_t site = 0; site < residual.size(); ++site) residual[site] -= fit.scale * prediction[site];
  double pairs = 0, squares = 0, differences = 0;
  for (int axis = 0; axis < observed.grid.dimension(); ++axis) {
    const Field next = next_along(observed.grid, residual, axis);
    const auto sums = sums_over<3>(residual.measure(), [&](std::size_t site) {
      const double a = residual[site], b = next[site];
      return std::isnan(b) ? std::array<double, 3>{} : std::array{1.0, a * a + b * b, (a - b) * (a - b)};
    });
    pairs += sums[0];
    squares += sums[1];
    differences += sums[2];
  }
  if (pairs == 0) throw InputError("no two cells are neighbours, so the noise must be given");
  const double variance = std::max(differences / (2 * pairs),
                                   fit.least_misfit / static_cast<double>(residual.measure().global_size()));
  match.noise = std::sqrt(variance);
  match.chi_squared = fit.misfit / variance;
  match.p_value = chi_squared_tail(squares / variance, 2 * std::llround(pairs));
}

}  // namespace

std::vector<Match> rank_predictions(const Observation& observed, std::span<const Field> predictions,
                                    double significance) {
  const std::int64_t degrees = observed.grid.measure()->global_size() - 1;
  if (degrees < 1) throw InputError("one cell fits every candidate; at least two are needed");
  if (mean_magnitude(observed.resource) == 0) throw InputError("the resource is zero everywhere");
  const Field in_integral = precisions(observed, true), in_sum = precisions(observed, false);

  std::vector<Match> matches;
  std::vector<double> keys;  // scores, made equal where only rounding parts them
  for (const Field& prediction : predictions) {
    const Projection fit = project(observed.resource, prediction, in_integral),
                     by_cell = project(observed.resource, prediction, in_sum);
    Match match{.candidate = matches.size(),
                .score = fit.misfit,
                .scale = fit.scale,
                .gradient_norm = gradient_norm(observed.grid, equalised(observed, prediction, fit.scale)),
                .chi_squared = by_cell.misfit};
    if (observed.noise) {
      match.p_value = chi_squared_tail(match.chi_squared, degrees);
    } else {
      test_against_neighbours(observed, prediction, by_cell, match);
    }
    match.fits = match.p_value >= significance;
    matches.push_back(match);
    const auto same = std::ranges::find_if(
        keys, [&](double key) { return std::abs(key - fit.misfit) <= 1e-9 * key + fit.least_misfit; });
    keys.push_back(same != keys.end() ? *same : fit.misfit);
  }

  std::ranges::stable_sort(matches, {}, [&](const Match& match) { return keys[match.candidate]; });
  for (Match& match : matches) {
    const Match& best = matches.front();
    match.rank = 1 + static_cast<int>(std::ranges::count_if(
                         keys, [&](double key) { return key < keys[match.candidate]; }));
    // However near a rival is, the truth trails it by more than z^2 no more often than a normal exceeds z.
    const double lag = match.chi_squared * std::pow(match.noise / best.noise, 2) - best.chi_squared;
    match.ties = match.rank == 1 || chi_squared_tail(lag, 1) >= significance;
  }
  return matches;
}

double fitted_exponent(const Observation& observed, const Field& density) {
  const Field &y = observed.resource, weight = precisions(observed, true);
  const double peak = extremes(density).high;
  Field logs = density.clone(), shape(density.shared_measure());
  for (double& value : logs) value = value > 0 ? std::log(value / peak) : 0;
  if (extremes(logs).low > -resolution) return NAN;

  struct Trial {
    double score, slope;
  };
  const auto trial = [&](double exponent) {
    double* const values = shape.data();
    const double *const given = density.data(), *const logarithms = logs.data();
#pragma omp simd
    for (std::size_t i = 0; i < shape.size(); ++i)
      values[i] = (given[i] > 0 ? 1 : 0) * std::exp(exponent * logarithms[i]);
    const Projection fit = project(y, shape, weight);
    const auto [slope] = sums_over<1>(y.measure(), [&](std::size_t i) {
      return std::array{-2 * weight[i] * (y[i] - fit.scale * shape[i]) * fit.scale * shape[i] * logs[i]};
    });
    return Trial{fit.misfit, slope};
  };

  constexpr double step = 0.125;
  double best = 0, least = INFINITY;
  for (int n = 0; n <= 16; ++n) {
    const double score = trial(n * step).score;
    if (score >= least) continue;
    best = n * step;
    least = score;
  }
  double low = std::max(best - step, 0.0), high = std::min(best + step, 2.0);
  double at_low = trial(low).slope, at_high = trial(high).slope;
  if (at_low > 0 || at_high < 0) return NAN;
  // The Illinois form of false position.
  for (int last_side = 0; at_low < at_high;) {
    const double next = std::lerp(low, high, at_low / (at_low - at_high)), slope = trial(next).slope;
    if (std::abs(next - std::exchange(best, next)) < 1e-10 && last_side != 0) break;
    const int side = slope < 0 ? -1 : 1;
    (side < 0 ? low : high) = next;
    (side < 0 ? at_low : at_high) = slope;
    if (std::exchange(last_side, side) == side) (side < 0 ? at_high : at_low) /= 2;
  }
  return best;
}

Field equalised(const Observation& observed, const Field& prediction, double scale) {
  Field ratio = observed.resource.clone();
  for (std::size_t site = 0; site < ratio.size(); ++site)
    ratio[site] = scale * prediction[site] != 0 ? ratio[site] / (scale * prediction[site]) : NAN;
  return ratio;
}

/// Q(a, x) = Q(a - 1, x) + x^(a - 1) e^-x / Gamma(a), down to Q(1/2, x) = erfc sqrt x or Q(0, x) = 0.
double chi_squared_tail(double value, std::int64_t degrees) {
  if (value <= 0) return 1;
  const double x = value / 2, reach = 40 * (std::sqrt(x) + 10);  // terms further from x underflow
  double tail = degrees % 2 == 1 ? std::erfc(std::sqrt(x)) : 0;
  for (std::int64_t left = degrees; left >= 2; left -= 2) {
    const double a = static_cast<double>(left) / 2;
    if (!(a > x - reach)) break;
    if (a < x + reach) tail += std::exp((a - 1) * std::log(x) - x - std::lgamma(a));
  }
  return std::min(tail, 1.0);
}

}  // namespace equipart
