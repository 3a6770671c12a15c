#pragma once

#include <cmath>

#include "equipart/space/field.hpp"
#include "numerics/logarithms.hpp"

namespace equipart {

/// How one side of a box is cut into panels: shell n reaches to `width` 2^n on either side of `centre`.
struct ShellAxis {
  Interval side;
  double centre, width;
  std::vector<double> breakpoints{};  ///< ascending; they cut panels at switches and narrow peaks
};

/// Centres the shells on the peak of the first density, and makes the innermost as narrow as any density.
[[nodiscard]] std::vector<ShellAxis> fit_shells(const std::vector<Interval>& box,
                                                const std::vector<Formula>& densities);

/// Collective. Adds the breakpoints that resolve the switches and narrow peaks of `formulas`. Returns false
/// if there are too many to resolve them all.
[[nodiscard]] bool add_breakpoints(const Comm& comm, const std::vector<Formula>& formulas,
                                   std::vector<ShellAxis>& axes);

/// An integral over all shells, out to infinity.
struct ShellIntegral {
  double sign = 1;
  double log = NAN;       ///< inf if the tail does not shrink, and NaN if it is not settled
  double log_size = NAN;  ///< of the integral of the magnitude over the shells
  int shells_needed = 0;  ///< beyond which nothing that matters is added

  double value() const { return sign * std::exp(log); }
};

/// Products of Gauss-Legendre rules on the panels of the axes, shared among the ranks.
class Shells {
 public:
  /// At 2^24 widths, the logarithm of a normal density still has a digit after the point.
  static constexpr int most = 25;

  /// Collective. `order` is the number of nodes on a panel of one axis. Sites where `mask` is 0 are left out.
  Shells(const Comm& comm, const std::vector<ShellAxis>& axes, const Formula& mask, int count, int order);

  /// How many sites there would be without a mask.
  static double site_count(const std::vector<ShellAxis>& axes, int count, int order);

  const std::shared_ptr<const Measure>& measure() const { return measure_; }

  /// Collective. The integral of sign * exp(log). With all the shells there are, it adds the tail as a
  /// geometric series, if that is steady within the relative `tolerance`.
  ShellIntegral integrate(const Field& sign, const Field& log, double tolerance) const;

 private:
  int count_;
  std::vector<int> shell_of_site_;
  std::shared_ptr<const Measure> measure_;
};

/// Collective. The sites of a measure where `keep` is not 0.
[[nodiscard]] std::shared_ptr<const Measure> sites_where(const Field& keep);

}  // namespace equipart
