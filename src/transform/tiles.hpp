#pragma once

#include <vector>

#include "equipart/space/box.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// A box of corners whose values are stored together, in rows of whole packs. The spare lanes of a row
/// repeat its last corner, so that no kernel needs to mask them.
struct Tile {
  static constexpr int most_packs_in_row = 32;

  Box corners;
  std::size_t first_pack;

  int packs_in_row() const { return (corners[0].size() + simd::lanes<float> - 1) / simd::lanes<float>; }
  std::size_t packs() const {
    return static_cast<std::size_t>(packs_in_row()) * corners[1].size() * corners[2].size();
  }
};

/// Nearly equal tiles, each small enough for its velocities to stay in the second-level cache.
inline std::vector<Tile> cut_into_tiles(const Box& corners, int dimension) {
  constexpr int width = Tile::most_packs_in_row * simd::lanes<float>;
  Triple sizes = dimension == 2 ? Triple{width, 32, 1} : Triple{width / 2, 20, 20};
  for (int axis = 0; axis < 3; ++axis) {
    const int pieces = (corners[axis].size() + sizes[axis] - 1) / sizes[axis];
    sizes[axis] = (corners[axis].size() + pieces - 1) / pieces;
  }
  sizes[0] = (sizes[0] + simd::lanes<float> - 1) / simd::lanes<float> * simd::lanes<float>;
  std::vector<Tile> tiles;
  for_each_tile(corners, sizes, [&](const Box& box) {
    tiles.push_back({box, tiles.empty() ? 0 : tiles.back().first_pack + tiles.back().packs()});
  });
  return tiles;
}

/// The indices of the corners of one pack.
template <int D>
using Home = std::array<simd::Pack<int>, D>;

/// Calls visit(pack, home) for each pack of one row of the tile. Packs are numbered through the tile.
template <int D, class Visit>
inline void for_each_pack_in_row(const Tile& tile, int j, int k, const Visit& visit) {
  const Box& box = tile.corners;
  const auto last = simd::splat(box[0].end - 1), across = simd::splat(j), up = simd::splat(k);
  auto along = simd::lane_numbers<simd::Pack<int>>() + simd::splat(box[0].begin);
  const int count = tile.packs_in_row(),
            first = ((k - box[2].begin) * box[1].size() + j - box[1].begin) * count;
  for (int pack = first; pack < first + count; ++pack, along += simd::lanes<float>) {
    if constexpr (D == 2) {
      visit(pack, Home<D>{simd::min(along, last), across});
    } else {
      visit(pack, Home<D>{simd::min(along, last), across, up});
    }
  }
}

template <int D, class Visit>
inline void for_each_pack(const Tile& tile, const Visit& visit) {
  for_each_row(tile.corners, [&](int j, int k) { for_each_pack_in_row<D>(tile, j, k, visit); });
}

}  // namespace equipart
