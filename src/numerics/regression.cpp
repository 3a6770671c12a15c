#include "numerics/regression.hpp"

#include <cmath>

namespace equipart {

Mean mean_of(std::span<const double> sample) {
  const auto count = static_cast<double>(sample.size());
  double offset = 0, squares = 0;  // from the first, so that equal values have no error
  for (const double value : sample) offset += (value - sample[0]) / count;
  for (const double value : sample) squares += std::pow(value - sample[0] - offset, 2);
  return {sample[0] + offset, count > 1 ? std::sqrt(squares / (count - 1) / count) : 0};
}

/// The expansion of Cornish and Fisher, in 1 / degrees.
double student_95(double degrees) {
  return 1.959964 + (2.372271 + (2.822499 + (2.555850 + 1.589534 / degrees) / degrees) / degrees) / degrees;
}

LineFit::LineFit(std::span<const Point> points) {
  double weight = 0, mean_y = 0, misfit = 0;
  for (const Point& point : points) weight += point.weight;
  for (const Point& point : points) {
    mean_x_ += point.weight / weight * point.x;
    mean_y += point.weight / weight * point.y;
  }
  for (const Point& point : points) spread_ += point.weight * std::pow(point.x - mean_x_, 2);
  for (const Point& point : points) slope += pull_of(point) * (point.y - mean_y);
  intercept = mean_y - slope * mean_x_;
  for (const Point& point : points)
    misfit += point.weight * std::pow(point.y - intercept - slope * point.x, 2);
  const double degrees = static_cast<double>(points.size()) - 2;
  margin = student_95(degrees) * std::sqrt(misfit / degrees / spread_);
}

}  // namespace equipart
