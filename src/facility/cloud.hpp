#pragma once

#include "facility/curve.hpp"
#include "facility/tiles.hpp"

namespace equipart::facility {

/// Tiles that are nodes of the curve's tree, and so are the same on any number of ranks.
class Cloud final : public Tiles {
 public:
  /// Collective. Their size suits so many facilities.
  Cloud(const Comm& comm, Columns points, std::int64_t facilities);

  const Columns& points() const { return points_; }
  View view(const Node& tile, Scratch& scratch) const override;

 private:
  Bounds add_node(std::size_t first, std::size_t end);
  std::size_t middle_of(std::size_t first, std::size_t end) const;

  Columns points_;
  std::size_t tile_size_ = 0;
};

}  // namespace equipart::facility
