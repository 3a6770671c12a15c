#include "equipart/facility/theory.hpp"

#include <cmath>

#include "numerics/regression.hpp"
#include "numerics/simd.hpp"

namespace equipart::facility {
namespace {

void raise_batch(const double* bases, double exponent, int count, double* results) {
  if (exponent != 0.5) return simd::raise(bases, exponent, count, results);
  for (int i = 0; i < count; ++i) results[i] = std::sqrt(bases[i]);
}

}  // namespace

double cell_moment(int dimension, int power) {
  const double root_3 = std::sqrt(3.0);
  const std::array means{0.25, (1.0 / 3 + std::log(3.0) / 4) * std::sqrt(2 / (3 * root_3)),
                         0.469088516419171};  // by quadrature
  const std::array squares{1.0 / 12, 5 / (18 * root_3), 19 / (64 * std::cbrt(2.0))};
  return (power == 1 ? means : squares)[dimension - 1];
}

Field raised(const Field& density, double exponent) {
  Field result(density.shared_measure());
  for_each_batch(density.size(), [&](std::size_t first, int count) {
    raise_batch(density.data() + first, exponent, count, result.data() + first);
  });
  return result;
}

double asymptotic_cost(const Field& density, int dimension, int power, std::size_t count) {
  const double exponent = ideal_exponent(dimension, power);
  double total = 0;
  for_each_batch(density.size(), [&](std::size_t first, int size) {
    Batch powers;
    raise_batch(density.data() + first, exponent, size, powers.data());
    total += simd::dot(powers.data(), density.measure().weights(first), size);
  });
  return cell_moment(dimension, power) * std::pow(static_cast<double>(count), -1.0 * power / dimension) *
         std::pow(density.measure().comm().sum(total), 1 / exponent);
}

std::optional<Exponent> measured_exponent(std::span<const double> populations,
                                          std::span<const double> areas) {
  constexpr double least_range = 0.1;  // of log p
  std::vector<LineFit::Point> points;
  for (std::size_t n = 0; n < areas.size(); ++n) {
    if (populations[n] > 0 && areas[n] > 0)
      points.push_back({std::log(populations[n] / areas[n]), -std::log(areas[n])});
  }
  if (points.size() < 5) return std::nullopt;
  const auto [low, high] = std::ranges::minmax_element(points, {}, &LineFit::Point::x);
  if (high->x - low->x < least_range) return std::nullopt;
  const LineFit line(points);
  return Exponent{line.slope, line.margin};
}

}  // namespace equipart::facility
