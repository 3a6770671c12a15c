#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "equipart/space/field.hpp"

namespace equipart {

/// The name of the time in formulas.
inline const std::string time_name = "t";

/// Reads a formula in t and the coordinates of `dimension` axes. Throws InputError.
[[nodiscard]] Formula parse_timed_formula(std::string_view text, int dimension = 3);

/// A density p(x, t).
struct ChangingDensity {
  /// Collective. Writes p at a time, scaled to integrate to 1, and returns the integral that it had. Throws
  /// InputError, naming the time.
  std::function<double(double time, Field& density)> fill;
  /// Ascending times at which p may have a kink. No step passes one.
  std::vector<double> knots{};
  /// Whether p is constant between the knots, and takes its new value at each. They then lie after 0.
  bool is_stepwise = false;
  /// p before it is scaled, if it is a formula. Its switches and narrow peaks in t are found from this.
  std::optional<Formula> formula{};

  /// A formula in t and the coordinates. Its t is `start` at time 0.
  static ChangingDensity of_formula(const Formula& formula, double start = 0);

  /// Linear between values at ascending `times`, and constant outside them. read(n) is collective, and is
  /// called when entry n is needed. Two entries are held at once.
  static ChangingDensity of_series(std::vector<double> times, std::function<Field(std::size_t entry)> read);
};

}  // namespace equipart
