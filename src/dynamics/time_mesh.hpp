#pragma once

#include <span>
#include <utility>
#include <vector>

namespace equipart {

/// Times from 0 to a horizon, and the share of each in an integral over them.
struct TimeMesh {
  std::vector<double> times, shares;

  /// Equal steps, each of which counts the value at its end.
  static TimeMesh even(double horizon, int steps);
  /// The trapezoid rule.
  static TimeMesh trapezoid(std::vector<double> times);

  int steps() const { return static_cast<int>(times.size()) - 1; }
  /// Of the step that ends at time n.
  double length(int n) const { return times[n] - times[n - 1]; }
  /// The step that holds `time`, by the index of its end, and the fraction of it that has passed.
  std::pair<int, double> locate(double time) const;

  /// A trapezoid mesh of `count` steps, spread in proportion to `needs`, which has one entry for each step of
  /// this one.
  TimeMesh regraded(std::span<const double> needs, int count) const;
};

}  // namespace equipart
