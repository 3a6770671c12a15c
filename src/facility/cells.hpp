#pragma once

#include "equipart/space/events.hpp"
#include "facility/centres.hpp"
#include "facility/tiles.hpp"

namespace equipart::facility {

/// The centres of the owned cells, each weighing density x volume. They are read from the grid as they are
/// needed, so they take no memory of their own. The arguments must outlive it.
class Cells final : public Tiles {
 public:
  /// Collective.
  Cells(const Grid& grid, const Surface& surface, const Field& density);

  View view(const Node& tile, Scratch& scratch) const override;

  /// Shows those with a weight, in the grid's coordinates.
  void list(const std::function<void(const Events&)>& visit) const;
  /// Collective. The centroids of the blocks of `side` cells along each axis, in the grid's coordinates. They
  /// do not depend on the ranks.
  [[nodiscard]] Events blocks(int side) const;

 private:
  const double* row(int i, int j, int k) const;
  bool add_node(const Box& cells);

  const Grid& grid_;
  Box owned_;
  Block<double> unmasked_;  // with zeros outside the mask, if there is one
  const double* densities_;
  Centres centres_;
  std::vector<Box> tiles_;
};

}  // namespace equipart::facility
