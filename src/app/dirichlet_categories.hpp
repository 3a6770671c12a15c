#pragma once

#include "app/run.hpp"
#include "equipart/space/events.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// The events of density.points by the names in bayes.category_column. Category i is the cell from i to i + 1
/// of a 1D grid.
struct Categories {
  /// Collective. Throws InputError.
  explicit Categories(const Run& run);

  Geometry geometry() const;

  std::vector<std::string> names;  ///< on rank 0
  int count = 0;
  Events events;  ///< those of a category that is not listed lie outside the grid
};

}  // namespace equipart
