#pragma once

#include "equipart/forest/design.hpp"
#include "equipart/runtime/progress.hpp"

namespace equipart {

struct DirectOptions {
  std::uint64_t seed = 0;
  Progress progress = ignore_progress;
};

/// The forest that the theory gives in d dimensions: stands with equal sums of chance^(d/(d+1)), between
/// diagonal breaks. Their number is chosen for the best yield, and the breaks are then improved site by site.
/// The trail has a point for each number that was tried.
///
/// Collective; each rank works on its own cells. Throws InputError if a rank has over 2^31 of them.
[[nodiscard]] ForestDesign direct_forest(const Grid& grid, const Field& density,
                                         const DirectOptions& options = {});

}  // namespace equipart
