#pragma once

#include <array>
#include <deque>

#include "equipart/space/archive.hpp"

namespace equipart {

/// A multiplier during a step, as a polynomial in the fraction of the step that has passed.
struct Trend : std::array<double, 4> {
  double operator()(double fraction) const {
    return at(0) + fraction * (at(1) + fraction * (at(2) + fraction * at(3)));
  }
};

/// Foresees one multiplier from its last few values, with the polynomial whose degree did best on the latest.
/// So a jump or noise lowers the degree at once.
class Forecast {
 public:
  /// Times must ascend.
  void record(double time, double value);

  Trend trend(double time, double step) const { return through(0, degree_, time, step); }
  /// The polynomial through all that is recorded.
  Trend fit(double time, double step) const {
    return through(0, static_cast<int>(records_.size()) - 1, time, step);
  }
  double latest() const { return records_.front().value; }

  void keep(Archive& archive, const std::string& name);

 private:
  struct Record {
    double time, value;
  };

  Trend through(int first, int degree, double time, double step) const;

  std::deque<Record> records_;  // the latest first
  int degree_ = 0;
};

}  // namespace equipart
