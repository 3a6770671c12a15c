#pragma once

#include <cmath>

#include "equipart/model/model.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// What it costs to use S_p, the optimum for an assumed density p, when events follow q. A figure that
/// diverges is infinite, and one that could not be settled is NaN.
struct Misspecification {
  double expected_cost = NAN;  ///< int p L(S_p)
  double actual_cost = NAN;    ///< int q L(S_p)
  double least_cost = NAN;     ///< int q L(S_q)

  /// The error of the forecast, which can be negative.
  double opportunity_cost() const { return actual_cost - expected_cost; }
  /// Its share of the actual cost.
  double rho() const { return 1 - expected_cost / actual_cost; }
  /// What knowing q would have saved.
  double regret() const { return actual_cost - least_cost; }
};

/// p L(S) at each site. It is 0 wherever p is, even if the loss is infinite there.
[[nodiscard]] Field expected_loss(const Field& density, const Model& model, const Field& resource);

/// Collective. Whether `truth` is a histogram of too few events to be a density: its cells hold whole
/// multiples of one mass, and over 2% of the events are alone in a cell beside an empty one. The optimum for
/// it serves only the cells that were hit, so its cost says nothing about the density that the events came
/// from.
[[nodiscard]] bool is_sparse_histogram(const Grid& grid, const Field& truth);

/// Collective. `planned` is the optimum for `assumed`, and `ideal` that for `truth`.
[[nodiscard]] Misspecification misspecification(const Model& model, const Field& assumed,
                                                const Field& planned, const Field& truth, const Field& ideal);

}  // namespace equipart
