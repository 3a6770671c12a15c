#pragma once

#include <cmath>
#include <numbers>

#include "equipart/estimation/kernel.hpp"
#include "numerics/vector_math.hpp"

namespace equipart {

/// How far a kernel of unit variance reaches. A Gaussian is cut off at 1.5e-8 of its peak.
inline double reach_of(KernelShape shape) {
  return std::sqrt(std::array{36.0, 5.0, 7.0, 6.0, 3.0}[static_cast<int>(shape)]);
}

/// Adds the kernel at each of `count` places, for a centre and a bandwidth.
inline void add_kernel(KernelShape shape, double centre, double bandwidth, const double* places, int count,
                       double* sums) {
  const double per_width = 1 / (shape == KernelShape::gaussian ? bandwidth : bandwidth * reach_of(shape));
  const auto add = [&](double peak, const auto& profile) {
#pragma omp simd
    for (int n = 0; n < count; ++n)
      sums[n] += peak * per_width * profile(std::abs(places[n] - centre) * per_width);
  };
  const auto cap = [](double u) { return std::max(1 - u * u, 0.0); };
  switch (shape) {
    case KernelShape::gaussian:
      return add(std::numbers::inv_sqrtpi / std::numbers::sqrt2,
                 [](double u) { return std::exp(-u * u / 2); });
    case KernelShape::epanechnikov: return add(0.75, cap);
    case KernelShape::biweight: return add(15.0 / 16, [&](double u) { return cap(u) * cap(u); });
    case KernelShape::triangular: return add(1, [](double u) { return std::max(1 - u, 0.0); });
    case KernelShape::uniform: return add(0.5, [](double u) { return u <= 1 ? 1.0 : 0.0; });
  }
}

/// The kernel at each place, with its mirror images in the walls if there are any.
inline std::vector<double> kernel_at(KernelShape shape, double centre, double bandwidth,
                                     const std::vector<double>& places, std::optional<Interval> walls) {
  std::vector<double> values(places.size());
  const auto add = [&](double image) {
    add_kernel(shape, image, bandwidth, places.data(), static_cast<int>(places.size()), values.data());
  };
  add(centre);
  if (!walls || walls->high <= walls->low) return values;
  const double length = walls->high - walls->low, reach = 1.4 * reach_of(shape) * bandwidth;
  for (int fold = -1 - static_cast<int>(reach / length); fold <= 1 + reach / length; ++fold) {
    const double image = fold * length + (fold % 2 == 0 ? centre : walls->low + walls->high - centre);
    if (fold != 0 && image > walls->low - reach && image < walls->high + reach) add(image);
  }
  return values;
}

/// In time, for each event.
inline std::vector<double> nearness_to(double time, const Events& events, const KernelOptions& options) {
  return kernel_at(options.shape, time, options.time_bandwidth, events.times,
                   options.keeps_mass ? options.period : std::nullopt);
}

}  // namespace equipart
