#pragma once

#include "app/results.hpp"
#include "equipart/forest/census.hpp"

namespace equipart {

/// A forest's census under the density that it was given, and under another.
struct ForestScores {
  Census own;
  std::optional<Census> other;
};

/// Collective. Adds the trees, the figures, and the tables and plots of the statistics.
void add_forest(Results& results, const Landscape& land, const ForestDesign& design, bool trail_is_a_path,
                const ForestScores& scores);

/// From a typical pixel with a break to 1, so that a break shows even if it is narrower than a pixel.
Scale tree_colours(const Image& trees);

// These have no curves yet.

Chart yield_chart();
/// For events up to `largest` trees, and chances down to `rarest`.
Chart event_chart(double largest, double rarest);

}  // namespace equipart
