#pragma once

#include "equipart/facility/surface.hpp"

namespace equipart::facility {

/// Where new facilities may lie. Every rank holds the ends of all the mask's runs of cells.
class Region {
 public:
  /// Collective. Unless it is confined, it is the whole surface, which must outlive it.
  Region(const Grid& grid, const Surface& surface, bool is_confined);

  /// For the grid's coordinates.
  bool holds(const Place& coordinates) const;
  /// For a place in the surface's space: the nearest one on the surface, or if that is outside the mask, the
  /// nearest centre of a cell inside.
  Place nearest_to(const Place& place) const;

 private:
  std::span<const Range> runs_of(int j, int k) const;
  Place nearest_centre(const Place& place, const Place& coordinates) const;

  const Surface& surface_;
  bool is_confined_, has_mask_;
  std::vector<Range> runs_;
  std::vector<std::size_t> row_starts_;
};

}  // namespace equipart::facility
