#pragma once

#include <bit>

#include "equipart/facility/placement.hpp"

namespace equipart::facility {

/// Weighted points, by columns, in the order of their keys on Morton's curve.
struct Columns {
  Columns() = default;
  Columns(int axes, std::size_t capacity);

  Place place(std::size_t point) const {
    Place found{};
    for (std::size_t axis = 0; axis < places.size(); ++axis) found[axis] = places[axis][point];
    return found;
  }

  std::vector<Buffer<double>> places;
  Buffer<double> weights;
  Buffer<std::uint64_t> keys;
  /// Where each bucket starts, and where the last ends. A bucket is a node of the keys' binary tree, and lies
  /// on one rank. Sums are formed within buckets, so they do not depend on the ranks.
  std::vector<std::size_t> buckets{0};

  std::size_t size() const { return buckets.back(); }
};

/// Keys with the same leading bits lie in one box, whose volume halves with each further bit.
constexpr int key_bits = 60;

/// The number of trailing bits that the smallest node with both keys leaves open.
inline int height_of(std::uint64_t a, std::uint64_t b) { return std::bit_width(a ^ b); }

/// Collective. Deals the points evenly over the ranks along the curve, in the surface's space. Points at one
/// place become one, and those without weight are left out.
[[nodiscard]] Columns ordered_along_curve(const Comm& comm, const Surface& surface, const Demand& demand);

}  // namespace equipart::facility
