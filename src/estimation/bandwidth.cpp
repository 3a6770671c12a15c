#include "estimation/bandwidth.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "estimation/cross_validation.hpp"
#include "estimation/smoothing.hpp"

namespace equipart {
namespace {

using std::numbers::pi;

/// The shares of the mass along an axis, in at most 2048 bins.
std::vector<double> marginal(const Grid& grid, const Block<double>& masses, int axis) {
  const std::int64_t cells = grid.geometry().cells[axis], bins = std::min<std::int64_t>(cells, 2048);
  const Box box = grid.owned();
  std::vector<double> by_cell(box[axis].size()), shares(bins);
  for_each_row(box, [&](int j, int k) {
    const std::span row(masses.at(box[0].begin, j, k), box[0].size());
    if (axis == 0) {
      std::ranges::transform(row, by_cell, by_cell.begin(), std::plus());
    } else {
      by_cell[(axis == 1 ? j : k) - box[axis].begin] += std::reduce(row.begin(), row.end());
    }
  });
  for (int n = 0; n < box[axis].size(); ++n)
    shares[(2 * (box[axis].begin + std::int64_t{n}) + 1) * bins / (2 * cells)] += by_cell[n];
  grid.comm().reduce(std::span(shares), MPI_SUM);
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

/// The density on (0, 1), between mirrors, is 1 + sum of a_k cos(k pi x). Returns the squares of a_k, from k
/// = 1.
std::vector<double> cosine_powers(const std::vector<double>& shares) {
  const std::size_t bins = shares.size();
  std::vector<double> twice_cosines(bins), before(bins, 1), now(bins), powers;
  for (std::size_t n = 0; n < bins; ++n) twice_cosines[n] = 2 * (now[n] = std::cos(pi * (n + 0.5) / bins));
  while (powers.size() + 1 < std::min<std::size_t>(bins, 512)) {
    powers.push_back(std::pow(2 * std::transform_reduce(shares.begin(), shares.end(), now.begin(), 0.0), 2));
    for (std::size_t n = 0; n < bins; ++n) before[n] = twice_cosines[n] * now[n] - before[n];
    std::swap(before, now);
  }
  return powers;
}

/// The integral of the square of a derivative of that density, as a Gaussian of this deviation sees it.
double roughness(const std::vector<double>& powers, int order, double pilot) {
  double sum = 0;
  for (int k = 1; k <= std::ssize(powers); ++k)
    sum += powers[k - 1] / 2 * std::pow(k * pi, 2 * order) * std::exp(-std::pow(k * pi * pilot, 2) / 2);
  return sum;
}

/// Of the normal density that is as curved, as a share of the axis.
double equivalent_deviation(const std::vector<double>& shares, double events) {
  const auto bins = static_cast<double>(shares.size());
  double mean = 0, variance = 1 / (12 * bins * bins);
  for (int n = 0; n < bins; ++n) mean += shares[n] * n / bins;
  for (int n = 0; n < bins; ++n) variance += shares[n] * std::pow(n / bins - mean, 2);
  const std::vector<double> powers = cosine_powers(shares);
  const double root_pi = std::sqrt(pi), root_two_pi = std::sqrt(2 * pi);
  const double fourth = 105 / (32 * root_pi * std::pow(variance, 4.5));
  const double third = roughness(powers, 3, std::pow(30 / (root_two_pi * fourth * events), 1.0 / 9));
  const double second = roughness(powers, 2, std::pow(6 / (root_two_pi * third * events), 1.0 / 7));
  return std::min(std::pow(3 / (8 * root_pi * second), 0.2), 1.0);
}

/// The mean cosine of the events' latitudes.
double compute_mean_cosine(const Geometry& geometry, const std::vector<double>& shares) {
  double mean = 0;
  for (std::size_t n = 0; n < shares.size(); ++n)
    mean += shares[n] *
            std::cos(std::lerp(geometry.lower[1], geometry.upper[1], (n + 0.5) / shares.size()) * pi / 180);
  return mean;
}

}  // namespace

double normal_bandwidth(double deviation, double events, int dimensions) {
  return deviation * std::pow(4 / ((dimensions + 2) * events), 1.0 / (dimensions + 4));
}

std::vector<double> choose_bandwidths(const Grid& grid, const Block<double>& masses,
                                      const Block<double>& histogram, double events, double rounding_step,
                                      const KernelOptions& options) {
  const Geometry& geometry = grid.geometry();
  std::vector<double> bandwidths;
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    const double deviation = equivalent_deviation(marginal(grid, masses, axis), events) *
                             (geometry.upper[axis] - geometry.lower[axis]);
    bandwidths.push_back(normal_bandwidth(deviation, events, geometry.dimension));
  }
  if (options.is_spherical)
    bandwidths[1] =
        std::sqrt(bandwidths[0] * compute_mean_cosine(geometry, marginal(grid, masses, 1)) * bandwidths[1]);
  grid.comm().broadcast(bandwidths);
  bandwidths =
      cross_validate_bandwidths(grid, histogram, clamp_bandwidths(geometry, bandwidths, options.is_spherical),
                                rounding_step, options.is_spherical);
  if (options.times.empty()) return bandwidths;
  // The time is one more dimension.
  const double factor = grid.comm().max(normal_bandwidth(1, events, geometry.dimension + 1) /
                                        normal_bandwidth(1, events, geometry.dimension));
  for (double& bandwidth : bandwidths) bandwidth *= factor;
  return clamp_bandwidths(geometry, bandwidths, options.is_spherical);
}

}  // namespace equipart
