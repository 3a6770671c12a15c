#pragma once

#include <span>

namespace equipart {

struct Mean {
  double value;
  double error;  ///< standard; 0 for a sample of one
};

Mean mean_of(std::span<const double> sample);

/// The 97.5th percentile of Student's t, within 1% for 2 degrees of freedom or more.
double student_95(double degrees);

/// y = intercept + slope x by weighted least squares, through three points or more.
class LineFit {
 public:
  struct Point {
    double x, y, weight = 1;
  };

  explicit LineFit(std::span<const Point> points);

  /// How much the slope changes with a point's y.
  double pull_of(const Point& point) const { return point.weight * (point.x - mean_x_) / spread_; }

  double slope = 0, intercept = 0;
  double margin =
      0;  ///< half of the slope's 95% interval, if errors are independent with variances as 1 / weight

 private:
  double mean_x_ = 0, spread_ = 0;
};

}  // namespace equipart
