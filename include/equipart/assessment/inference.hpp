#pragma once

#include <optional>

#include "equipart/space/grid.hpp"

namespace equipart {

/// A resource Y = S + noise, where the noise is independent from cell to cell.
struct Observation {
  Grid grid;
  Field resource;
  /// Its standard deviation sigma. If absent it is the same everywhere, counts as 1 in scores, and is
  /// estimated from the differences between the residuals of neighbouring cells.
  std::optional<Coefficient> noise{};
};

/// How well a predicted resource s explains an observation.
struct Match {
  std::size_t candidate = 0;  ///< its place among the predictions
  int rank = 0;               ///< from 1; predictions of the same shape share one
  double score = 0;           ///< the least, over c, of int (Y - c s)^2 / sigma^2
  double scale = 0;           ///< that c
  double gradient_norm = 0;   ///< int |grad (Y / c s)|, where c s is not 0
  double noise = 1;           ///< the estimate of sigma, or 1 if sigma is given
  double chi_squared = 0;     ///< on one degree of freedom fewer than there are cells
  double p_value = 0;         ///< the chance that noise alone gives so poor a match
  bool fits = false;          ///< whether that is at least the significance
  bool ties = false;          ///< whether the data cannot tell it from the best, or it is the best
};

/// Collective. The matches, best first. Throws InputError if there are too few cells to test them.
[[nodiscard]] std::vector<Match> rank_predictions(const Observation& observed,
                                                  std::span<const Field> predictions,
                                                  double significance = 0.01);

/// Collective. The a from 0 to 2 for which p^a has the least score. Under the loss S^-gamma it is
/// 1 / (gamma + 1). NaN if the score has no minimum there, as for a uniform p.
[[nodiscard]] double fitted_exponent(const Observation& observed, const Field& density);

/// Y / c s: the observation in the coordinates that equalise s, over its mean. NaN where c s is 0.
[[nodiscard]] Field equalised(const Observation& observed, const Field& prediction, double scale);

/// The chance that a chi-squared variable is above `value`.
[[nodiscard]] double chi_squared_tail(double value, std::int64_t degrees);

}  // namespace equipart
