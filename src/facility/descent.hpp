#pragma once

#include "facility/region.hpp"
#include "facility/tally.hpp"

namespace equipart::facility {

struct Problem {
  Metric metric;
  Region region;
  std::size_t fixed;  ///< so many facilities come first, and never move
};

struct Descent {
  double cost;  ///< not less than the sum of w d^power that it ends with
  int passes;
  bool has_settled;
  bool has_idlers;  ///< whether some facility that may move serves nobody
};

/// Collective. Lloyd's iteration for means and Weiszfeld's for medians, with momentum. The cost never rises.
/// It has settled when the last pass gained, and the next promises, under `tolerance` of the cost.
Descent descend(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites, double tolerance,
                int most_passes);

}  // namespace equipart::facility
