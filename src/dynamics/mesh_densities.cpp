#include "dynamics/mesh_densities.hpp"

#include <cmath>

namespace equipart {
namespace {

/// The quadrature points of the step from `start` to `end`, with both ends.
std::vector<double> list_quadrature_times(const Setting& setting, double start, double end,
                                          bool is_trapezoid) {
  const FeatureScan& features = setting.get_features();
  const bool is_wide = features.get_index(end) - features.get_index(start) > (is_trapezoid ? 0.5 : 1);
  std::vector<double> times = is_wide ? features.subdivide(start, end, 0.125) : std::vector<double>{};
  for (auto next = std::ranges::upper_bound(features.switches, start, {}, &FeatureScan::Switch::after);
       next != features.switches.end() && next->before < end; ++next) {
    times.insert(times.end(), {std::max(next->before, start), std::min(next->after, end)});
  }
  const std::vector<double>& knots = setting.options().changing_density->knots;
  const double margin = 1e-6 * (end - start);
  times.insert(times.end(), std::ranges::upper_bound(knots, start + margin),
               std::ranges::upper_bound(knots, end - margin));
  times.insert(times.end(), {start, end});
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

void add_weighted_field(double weight, const Field& values, Field& sum) {
  if (weight == 0) return;
  std::ranges::transform(sum, values, sum.begin(),
                         [=](double total, double value) { return total + weight * value; });
}

}  // namespace

MeshDensities integrate_densities(Setting& setting, const TimeMesh& mesh,
                                  const std::function<Field(const Field&)>& copy, double sensitivity) {
  MeshDensities result{{}, std::vector<double>(mesh.steps())};
  const Field& first = setting.density(0);
  result.fields.push_back(copy(first));
  if (!setting.density_changes()) return result;
  const bool is_trapezoid = mesh.shares[0] > 0;
  Field start_density = copy(first);
  if (is_trapezoid) std::ranges::fill(result.fields[0], 0.0);

  for (int n = 1; n <= mesh.steps(); ++n) {
    Field& end_sum = result.fields.emplace_back(start_density.shared_measure());
    const std::vector<double> times =
        list_quadrature_times(setting, mesh.times[n - 1], mesh.times[n], is_trapezoid);
    const bool has_interior = times.size() > 2;
    const auto add_point = [&](std::size_t k, const Field& density) {
      const double weight = (times[std::min(k + 1, times.size() - 1)] - times[k > 0 ? k - 1 : 0]) / 2,
                   fraction = (times[k] - times[0]) / mesh.length(n);
      if (is_trapezoid)
        add_weighted_field(weight * (1 - fraction) / mesh.shares[n - 1], density, result.fields[n - 1]);
      const double end_weight =
          is_trapezoid ? weight * fraction : (has_interior ? weight : k * mesh.shares[n]);
      add_weighted_field(end_weight / mesh.shares[n], density, end_sum);
    };

    add_point(0, start_density);
    Field previous;
    double variation = 0, significant_count = 0;
    for (std::size_t k = 1; k < times.size(); ++k) {
      Field density = copy(setting.density(times[k]));
      add_point(k, density);
      if (has_interior && sensitivity > 0) {
        const double change = moved_mass(density, k > 1 ? previous : start_density),
                     duration = times[k] - times[k > 1 ? k - 2 : 0];
        variation += change;
        significant_count +=
            std::min(duration * std::sqrt(change * sensitivity / (32 * setting.options().tolerance)), 1.0);
      }
      previous = std::move(density);
    }
    // The monotone part of the variation shows in the curvature of the path.
    if (variation > 0)
      result.subdivision_counts[n - 1] =
          significant_count * (1 - moved_mass(previous, start_density) / variation);
    start_density = std::move(previous);
  }
  return result;
}

}  // namespace equipart
