#pragma once

#include "numerics/enclosure.hpp"

namespace equipart {

/// The other variables of a formula, such as the coordinates, while one variable is scanned.
struct ParameterDomain {
  std::vector<std::string> names{};
  /// For each name, the pieces of its range. The scan covers every combination of pieces.
  std::vector<std::vector<Enclosure>> pieces{};
};

struct FeatureScanOptions {
  double low = 0, high = 1;  ///< the finite range of the scanned variable
  /// Switches are located to 1e-12 of this plus the magnitude of the variable.
  double scale = 1;
  std::size_t max_count = 1'000'000;  ///< of the switches, and of the intervals of the mesh
  bool resolves_oscillations = true;  ///< whether the mesh follows sin, cos and tan
};

/// Where formulas change quickly along one variable.
struct FeatureScan {
  /// A comparison, floor, abs, min or the like changes its branch between these two values, which differ
  /// only by rounding.
  struct Switch {
    double before, after;
  };

  std::vector<Switch> switches{};  ///< ascending and disjoint
  /// Ascending, from one end of the range to the other. Between switches, no interval of it is much wider
  /// than a peak or a front that it contains.
  std::vector<double> mesh{};
  bool is_complete = true;  ///< false if max_count ended the scan early

  /// The index of `value` in the mesh, interpolated linearly.
  double get_index(double value) const;
  /// The inverse of get_index. It extrapolates the last interval.
  double get_value(double index) const;
  /// Points that cut the range from `low` to `high` into pieces of at most `max_span` mesh intervals.
  std::vector<double> subdivide(double low, double high, double max_span) const;
};

/// Finds the narrow features of `formulas` along `variable` by interval arithmetic, so that none can fall
/// between samples.
///
/// Each nonlinear operation has a scale on which it varies: a radian for sin, a few units for exp and tanh,
/// a constant factor for a denominator. An interval is resolved if the enclosure of each such argument over
/// it differs by less than that scale from its enclosures at both ends. That does not depend on a feature's
/// amplitude.
[[nodiscard]] FeatureScan scan_features(const std::vector<Formula>& formulas, const std::string& variable,
                                        const ParameterDomain& domain, const FeatureScanOptions& options);

}  // namespace equipart
