#include "dynamics/time_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace equipart {

TimeMesh TimeMesh::even(double horizon, int steps) {
  TimeMesh mesh{{0}, {0}};
  for (int n = 1; n <= steps; ++n) {
    mesh.times.push_back(n == steps ? horizon : horizon * n / steps);
    mesh.shares.push_back(horizon / steps);
  }
  return mesh;
}

TimeMesh TimeMesh::trapezoid(std::vector<double> times) {
  TimeMesh mesh{std::move(times), {0}};
  for (int n = 1; n <= mesh.steps(); ++n) {
    mesh.shares.back() += mesh.length(n) / 2;
    mesh.shares.push_back(mesh.length(n) / 2);
  }
  return mesh;
}

std::pair<int, double> TimeMesh::locate(double time) const {
  const int n =
      std::clamp(static_cast<int>(std::ranges::lower_bound(times, time) - times.begin()), 1, steps());
  return {n, std::clamp((time - times[n - 1]) / length(n), 0.0, 1.0)};
}

TimeMesh TimeMesh::regraded(std::span<const double> needs, int count) const {
  TimeMesh counted{{0}, {}};  // the need up to each time
  std::partial_sum(needs.begin(), needs.end(), std::back_inserter(counted.times));
  std::vector<double> graded{0};
  for (int n = 1; n < count; ++n) {
    const auto [end, fraction] = counted.locate(counted.times.back() * n / count);
    graded.push_back(std::lerp(times[end - 1], times[end], fraction));
  }
  graded.push_back(times.back());
  return trapezoid(std::move(graded));
}

}  // namespace equipart
