#include "facility/centres.hpp"

#include <cmath>
#include <ranges>

namespace equipart::facility {

Centres::Centres(const Surface& surface, const Box& cells)
    : is_globe_(surface.is_globe()),
      cells_(cells),
      rows_(cells[1].size()),
      layers_(cells[2].size(), 1),
      volumes_(rows_.size()) {
  const Geometry& box = surface.geometry();
  for (std::vector<double>& factors : columns_) factors.assign(cells[0].size() + simd::lanes<double>, 1);
  for (int i = 0; i < cells[0].size(); ++i) {
    const double x = box.centre(0, cells[0].begin + i);
    columns_[0][i] = is_globe_ ? std::cos(surface.longitude(x)) : x;
    if (is_globe_) columns_[1][i] = std::sin(surface.longitude(x));
  }
  for (int j = 0; j < cells[1].size(); ++j) {
    const double y = box.centre(1, cells[1].begin + j), north = is_globe_ ? surface.latitude(y) : 0,
                 ring = Surface::earth_radius * std::cos(north);
    rows_[j] = is_globe_ ? Place{ring, ring, Surface::earth_radius * std::sin(north)} : Place{1, y, 1};
    volumes_[j] = box.volume(cells[1].begin + j);
  }
  for (int k = 0; k < cells[2].size() && !is_globe_; ++k) layers_[k] = box.centre(2, cells[2].begin + k);
}

/// Only on a globe can the extremes lie between the ends.
Bounds Centres::bounds(const Box& cells) const {
  const Place first = row(cells[1].begin, cells[2].begin);
  Bounds rows{first, first}, found{};
  for (int j = is_globe_ ? cells[1].begin : cells[1].end - 1; j < cells[1].end; ++j)
    rows.add({row(j, cells[2].end - 1), row(j, cells[2].end - 1)});
  for (int axis = 0; axis < 3; ++axis) {
    const double *left = columns(axis, cells[0].begin), *right = columns(axis, cells[0].end - 1);
    if (is_globe_) std::tie(left, right) = std::minmax_element(left, right + 1);
    std::tie(found.low[axis], found.high[axis]) = std::minmax(
        {*left * rows.low[axis], *left * rows.high[axis], *right * rows.low[axis], *right * rows.high[axis]});
  }
  return found;
}

std::array<Box, 2> halves_of(const Box& cells) {
  const Triple sizes = cells.sizes();
  // Of equal axes the last is cut, which keeps rows long.
  const int axis = static_cast<int>(sizes.rend() - std::ranges::max_element(std::views::reverse(sizes))) - 1,
            middle = cells[axis].begin + sizes[axis] / 2;
  return {cells.with(axis, {cells[axis].begin, middle}), cells.with(axis, {middle, cells[axis].end})};
}

}  // namespace equipart::facility
