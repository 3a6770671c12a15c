#include "transform/composition.hpp"

#include <cmath>

#include "equipart/space/halo.hpp"
#include "space/interpolation.hpp"

namespace equipart {
namespace {

using simd::half_of;
using HalfDoubles = simd::Pack<double, simd::lanes<float> / 2>;

/// The nodes of `rest` that interpolation reads, when this rank's corners have moved by up to `reach`.
template <int D>
std::array<Block<double>, D> nodes_in_reach(const Partition& cells, float reach,
                                            const Displacement<D>& rest) {
  const Partition coarse = rest.cells.corners();
  const Wanted wanted = [&](int axis, int part) {
    // The coarse parts may be unions of these. A team then has the ranks with the same place in each union.
    const int joined = cells.parts(axis) / coarse.parts(axis);
    const Range own = cells.range(axis, part * joined + cells.place()[axis] % joined);
    const int last = rest.cells.sizes()[axis];
    const double ratio = static_cast<double>(last) / cells.sizes()[axis];
    const Range around{static_cast<int>(std::floor((own.begin - reach) * ratio)),
                       static_cast<int>((own.end + reach) * ratio) + 1};
    return (around & Range{0, last + 1}).grown(3, 3);
  };
  const Box box = wanted_box(coarse, wanted);

  std::array<Block<double>, D> nodes;
  for (int component = 0; component < D; ++component) {
    nodes[component] = Block<double>(box);
    exchange(coarse, rest.along[component], wanted, nodes[component]);
    Box filled = box & coarse.whole();
    for (int axis = 0; axis < D; ++axis) {
      filled[axis] = box[axis];
      reflect(nodes[component], filled, axis, coarse.sizes()[axis],
              axis == component ? Mirror::odd_points : Mirror::even_points);
    }
  }
  return nodes;
}

}  // namespace

template <int D>
Displacement<D> compose(const Partition& cells, const std::optional<Shifts<D>>& first,
                        const std::optional<Displacement<D>>& rest) {
  const Box corners = cells.owned().grown(D, 0, 1);
  Displacement<D> total{cells, {}};
  for (Block<double>& component : total.along) component = Block<double>(corners);

  std::array<Block<double>, D> nodes;
  std::array<double, D> ratio{}, inverse{};  // coarse cells for each fine cell, and the reverse
  if (rest) {
    nodes = nodes_in_reach(cells, first ? first->reach : 0, *rest);
    for (int a = 0; a < D; ++a) {
      ratio[a] = static_cast<double>(rest->cells.sizes()[a]) / cells.sizes()[a];
      inverse[a] = 1 / ratio[a];
    }
  }

  for (const Tile& tile : first ? first->tiles : cut_into_tiles(corners, D)) {
    simd::fused([&] {
      const Interpolator<double, D, 4> onward(nodes);
      const auto* const shifts = first ? first->values.at(tile.first_pack) : nullptr;
      for_each_pack<D>(tile, [&](int p, const auto& home) {
        const int i = home[0][0];
        const std::ptrdiff_t offset =
            total.along[0].at(i, home[1][0], D == 3 ? home[D - 1][0] : 0) - total.along[0].data();
        simd::unrolled<2>([&](auto half) {
          const int left = tile.corners[0].end - i - 4 * half;
          if (left <= 0) return;
          std::array<HalfDoubles, D> moved{}, place;
          simd::unrolled<D>([&](int a) {
            if (shifts != nullptr)
              moved[a] = __builtin_convertvector(half_of<half>(shifts[p][a]), HalfDoubles);
            place[a] = (__builtin_convertvector(half_of<half>(home[a]), HalfDoubles) + moved[a]) * ratio[a];
          });
          if (rest) {
            const auto further = onward(onward.locate({}, place));
            simd::unrolled<D>([&](int a) { moved[a] += further[a] * inverse[a]; });
          }
          simd::unrolled<D>(
              [&](int a) { simd::store_first(total.along[a].data() + offset + 4 * half, moved[a], left); });
        });
      });
    });
  }
  return total;
}

template Displacement<2> compose(const Partition&, const std::optional<Shifts<2>>&,
                                 const std::optional<Displacement<2>>&);
template Displacement<3> compose(const Partition&, const std::optional<Shifts<3>>&,
                                 const std::optional<Displacement<3>>&);

}  // namespace equipart
