#pragma once

#include "app/fit_table.hpp"
#include "app/results.hpp"
#include "equipart/learning/fit.hpp"

namespace equipart {

/// The places among the features of those in fit.show; none if it is absent. Throws InputError.
std::vector<int> shown_features(const Deck& deck, const SampleNames& names);

/// Fits again on the shown features alone, so that the boundary is one for the points as they are seen. Then
/// transforms the samples' estimated density, and carries the samples and the boundary along. Writes
/// transformed.csv and boundary.png. Collective.
[[nodiscard]] SolveReport add_boundary(Run& run, Results& results, const SampleTable& table,
                                       const FitOptions& options, const std::vector<int>& shown);

}  // namespace equipart
