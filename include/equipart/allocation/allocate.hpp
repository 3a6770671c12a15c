#pragma once

#include <vector>

#include "equipart/allocation/appraisal.hpp"
#include "equipart/runtime/progress.hpp"
#include "equipart/runtime/report.hpp"

namespace equipart {

struct AllocateOptions {
  double tolerance = 1e-10;  ///< on each budget, relative
  double residual = 1e-8;    ///< the largest optimality residual that counts as solved
  double gap = 1e-6;         ///< on the duality gap of a problem that is not convex, over int p |L|
  Progress progress = ignore_progress;
};

struct Allocation {
  Field resource;                   ///< S, per unit measure
  std::vector<double> multipliers;  ///< lambda_i, in loss per unit of K_i
  Appraisal appraisal{};
  /// How much less than this any S could cost, at most. It is 0 where the problem is convex.
  double duality_gap = 0;
  SolveReport report{};  ///< counts passes over all sites
};

/// Spreads a resource so that the expected loss is least:
///
///     minimise  int p L(S) dx   subject to   int f_i(S) dx = K_i  (or <=, >=)  and bounds on S,
///
/// where p is `density`, used as given: see normalize. A stationary point is reported as converged only if it
/// is shown to be the least, by convexity or by a small duality gap.
///
/// Collective. Throws InputError on every rank if the budgets cannot be met, or the cost has no least value.
[[nodiscard]] Allocation allocate(const Field& density, const Model& model,
                                  const AllocateOptions& options = {});

}  // namespace equipart
