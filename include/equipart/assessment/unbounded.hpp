#pragma once

#include "equipart/allocation/allocate.hpp"
#include "equipart/assessment/misspecification.hpp"

namespace equipart {

/// A problem in formulas, on a box whose sides may be infinite.
struct UnboundedProblem {
  std::vector<Interval> box;  ///< one side for each axis
  Formula assumed, truth;     ///< they need not integrate to 1
  Model model;                ///< without its bounds
  Formula lower = 0.0, upper = INFINITY;
  Formula mask = 1.0;
};

struct UnboundedMisspecification {
  Misspecification costs;
  /// Relative: the change of the finite costs in the last refinement, or the miss of a budget if that is
  /// more.
  double error = INFINITY;
  SolveReport report{};
};

/// The costs of misspecification, integrated in logarithms over shells that double in size. A cost is
/// infinite if its outermost shells do not shrink, and NaN if they shrink too slowly to be summed within the
/// relative `tolerance`, or if the error stays above both that and 1%. The report falls short if a cost is
/// NaN, or the error is above the tolerance.
///
/// Collective. Throws InputError if a density is negative or has no finite integral, or as allocate does.
[[nodiscard]] UnboundedMisspecification misspecification(const Comm& comm, const UnboundedProblem& problem,
                                                         double tolerance = 1e-6,
                                                         const AllocateOptions& options = {});

}  // namespace equipart
