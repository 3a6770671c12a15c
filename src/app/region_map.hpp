#pragma once

#include "app/regions.hpp"
#include "app/run.hpp"

namespace equipart {

/// The map of a cartogram, in a plane, with its values. It is on rank 0, and empty on the others.
struct RegionMap {
  Layer layer;
  Join join;
  std::string projection;           ///< that was chosen for it, or why none was
  std::vector<std::string> mended;  ///< the regions whose polygons had flaws without area
  std::vector<double> targets;      ///< the area that each region is to get

  /// One for each region, of all its features' polygons in their order.
  std::vector<Shape> shapes() const;
  /// The same layer with such shapes.
  Layer with(std::vector<Shape> shapes) const;
};

/// Collective. Reads [cartogram]. Throws InputError, naming the row or feature.
RegionMap read_region_map(const Run& run);

}  // namespace equipart
