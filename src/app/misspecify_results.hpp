#pragma once

#include "app/misspecify_inputs.hpp"
#include "app/results.hpp"

namespace equipart {

// Both are collective.

/// Adds the figures of the last truth, and a table and a plot of them all if there is a range.
void add_costs(Results& results, const Truths& truths, const std::vector<Misspecification>& costs);

/// Adds both densities, both optima, and where the regret arises.
/// `ideal` is null if the truth determines no optimum.
void add_misspecified_fields(Results& results, const Model& model, const Field& assumed, const Field& planned,
                             const Field& truth, const Field* ideal);

}  // namespace equipart
