#pragma once

#include <vector>

#include "equipart/space/grid.hpp"

// A forest has a tree, or none, in each cell of a grid. Trees that share a face form a stand. One spark
// falls, and burns the stand that it hits. The yield is the share of the cells whose trees are expected to
// survive:
//
//     yield = sum over stands of size (1 - chance of a spark in it) / cells.
//
// Every density here integrates to 1, and each design is the same on any number of ranks.

namespace equipart {

struct YieldPoint {
  double density;  ///< the share of the cells with a tree
  double yield;
};

struct ForestDesign {
  Field trees;                    ///< 1 or 0
  std::vector<YieldPoint> trail;  ///< of the forests met on the way
};

}  // namespace equipart
