#pragma once

#include <functional>

#include "equipart/space/block.hpp"
#include "equipart/space/partition.hpp"

namespace equipart {

/// The indices that the ranks of one part want along one axis. All ranks must give the same answers.
using Wanted = std::function<Range(int axis, int part)>;

/// The box that this rank wants.
Box wanted_box(const Partition& partition, const Wanted& wanted);

/// Collective. Fills the wanted box of `target`, as far as it lies in the partition, from the owners'
/// `source`. Only what is wanted travels, however many ranks away it is. The blocks may be the same.
template <class T>
void exchange(const Partition& partition, const Block<T>& source, const Wanted& wanted, Block<T>& target);

/// Collective. Moves values from their owners in `from` to their owners in `to`, a partition of the same box
/// into as many parts.
template <class T>
void redistribute(const Partition& from, const Block<T>& source, const Partition& to, Block<T>& target) {
  exchange(from, source, [&](int axis, int part) { return to.range(axis, part); }, target);
}

/// Collective. Fills `width` layers around the owned cells, as far as other ranks own them.
template <class T>
void exchange_halo(const Partition& partition, Block<T>& block, int width) {
  exchange(
      partition, block, [&](int axis, int part) { return partition.range(axis, part).grown(width, width); },
      block);
}

/// How values continue past a wall.
enum class Mirror {
  cells,        ///< zero flux
  even_points,  ///< on corners, for a component along the wall
  odd_points    ///< on corners, for the component across the wall
};

/// Fills the part of `box` that lies past the ends of `axis`, which has `size` indices, by reflection.
template <class T>
void reflect(Block<T>& block, const Box& box, int axis, int size, Mirror mirror);

/// Collective. Fills `width` layers around the owned cells, of which `wall_width` past a zero-flux wall.
template <class T>
void fill_halo(const Partition& partition, Block<T>& block, int width, int wall_width);

/// The box that fill_halo fills.
Box with_halo(const Partition& partition, int width, int wall_width);

}  // namespace equipart
