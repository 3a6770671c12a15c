#pragma once

#include "equipart/forest/design.hpp"

namespace equipart {

/// The stands of one size.
struct SizeClass {
  double size;
  double stands;
  double chance;          ///< that the spark burns one of them
  double chance_squares;  ///< the sum of the square of each one's chance
};

struct Census {
  std::int64_t sites = 0, trees = 0, stands = 0;
  double yield = 0;
  double mean_event = 0;           ///< the expected number of trees burnt
  std::vector<SizeClass> classes;  ///< ascending

  YieldPoint point() const { return {static_cast<double>(trees) / static_cast<double>(sites), yield}; }
};

/// Collective. Throws InputError unless every value is 1 or 0.
void require_forest(const Field& trees);

/// Collective; each rank works on its own cells, and all get the result. Scores a forest under a density,
/// which need not be the one that it was designed for. Throws as require_forest does.
[[nodiscard]] Census take_census(const Grid& grid, const Field& density, const Field& trees);

}  // namespace equipart
