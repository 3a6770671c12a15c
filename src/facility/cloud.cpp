#include "facility/cloud.hpp"

#include "numerics/simd.hpp"

namespace equipart::facility {

Cloud::Cloud(const Comm& comm, Columns points, std::int64_t facilities) : points_(std::move(points)) {
  global_size_ = comm.sum<std::int64_t>(points_.size());
  tile_size_ = std::clamp<std::int64_t>(global_size_ / facilities / 2, 64, largest);
  if (points_.size() > 0) add_node(0, points_.size());
}

Tiles::View Cloud::view(const Node& tile, Scratch& /*scratch*/) const {
  View view{{}, points_.weights.data() + tile.first, static_cast<int>(tile.end - tile.first)};
  for (std::size_t axis = 0; axis < points_.places.size(); ++axis)
    view.places[axis] = points_.places[axis].data() + tile.first;
  return view;
}

/// Where a node is cut, or `first` if it is a tile. No tile spans two buckets.
std::size_t Cloud::middle_of(std::size_t first, std::size_t end) const {
  if (end - first <= tile_size_ && *std::ranges::upper_bound(points_.buckets, first) >= end) return first;
  const std::uint64_t* keys = points_.keys.data();
  const int height = height_of(keys[first], keys[end - 1]);
  if (height == 0) return (first + end) / 2;
  return std::lower_bound(keys + first, keys + end, keys[end - 1] >> (height - 1) << (height - 1)) - keys;
}

Bounds Cloud::add_node(std::size_t first, std::size_t end) {
  const std::size_t own = nodes_.size(), middle = middle_of(first, end);
  nodes_.emplace_back();
  Bounds box{};
  if (middle > first) {
    box = add_node(first, middle);
    box.add(add_node(middle, end));
  }
  for (std::size_t axis = 0; middle == first && axis < points_.places.size(); ++axis) {
    const double* places = points_.places[axis].data();
    double low = places[first], high = low;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (std::size_t n = first; n < end; ++n)
      low = simd::min(low, places[n]), high = simd::max(high, places[n]);
    box.low[axis] = low;
    box.high[axis] = high;
  }
  nodes_[own] = {box, first, end, nodes_.size()};
  return box;
}

}  // namespace equipart::facility
