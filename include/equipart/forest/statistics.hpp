#pragma once

#include <optional>

#include "equipart/forest/census.hpp"

namespace equipart {

/// y = factor x^exponent, fitted by least squares in the logarithms.
struct PowerFit {
  double exponent, factor;
  Interval confidence;  ///< of the exponent, at 95%
  Interval range;       ///< of x
};

/// Pr(event >= size) for each class.
[[nodiscard]] std::vector<double> event_tail(const Census& census);

/// Of that tail against the size, at sizes evenly spread in their logarithm from the median event to the
/// third largest stand. The confidence interval takes the stands for independent draws. Nothing unless the
/// range spans a factor of 2.
[[nodiscard]] std::optional<PowerFit> fit_event_tail(const Census& census);

/// The cells whose chance of the spark lies in a narrow band.
struct ChanceBand {
  double chance;  ///< their mean
  double sites;
  double break_density;         ///< the share of them without a tree
  double theory_break_density;  ///< at the continuum optimum, up to 1
  double theory_stands;         ///< how many stands of that optimum they would hold
};

/// Collective. Up to 32 bands, ascending and of equal width in log chance. They leave out the cells that are
/// so safe that the theory's stand would outgrow the grid.
[[nodiscard]] std::vector<ChanceBand> breaks_by_chance(const Grid& grid, const Field& density,
                                                       const Field& trees);

/// Of the break density against the chance, for which the theory has the exponent 1/(d+1). Each band weighs
/// its theory_stands, and is left out if that is under 1/2, or it has no break. Nothing unless four bands
/// remain, and span a factor of 2.
[[nodiscard]] std::optional<PowerFit> fit_break_density(const std::vector<ChanceBand>& bands);

}  // namespace equipart
