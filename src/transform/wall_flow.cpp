#include "transform/wall_flow.hpp"

#include <bit>

namespace equipart {
namespace {

/// A pocket looks at the next corner, and so at the second cell.
constexpr int halo = 2;

/// Of the cells around a corner, those on the lower side along an axis.
constexpr std::array<unsigned, 3> lower_side{0x55, 0x33, 0x0F};

/// Bit c says that the face between cell c and the one above it along the axis is open.
constexpr unsigned open_faces(unsigned around, int axis) {
  return around & lower_side[axis] & (around >> (1 << axis));
}

/// From the cell with a corner's index to each of the cells around that corner.
template <int D, class T>
std::array<std::ptrdiff_t, 1 << D> offsets_around(const Block<T>& cells) {
  std::array<std::ptrdiff_t, 1 << D> offsets{};
  for (int c = 0; c < 1 << D; ++c) {
    for (int axis = 0; axis < D; ++axis) offsets[c] -= (c >> axis & 1) != 0 ? 0 : cells.stride(axis);
  }
  return offsets;
}

Triple stepped(Triple index, int axis, int step) {
  index[axis] += step;
  return index;
}

Box floats_of(const Box& corners, int width) {
  return corners.with(0, {width * corners[0].begin, width * corners[0].end});
}

}  // namespace

template <int D>
WallFlow<D>::WallFlow(const Grid& grid, const WalledHeat& heat)
    : grid_(grid),
      inside_(grid.owned().grown(D, halo, halo)),
      around_(grid.owned().grown(D, 1, 2)),
      potential_(inside_.box()),
      ratio_(inside_.box()),
      nodes_(floats_of(around_.box(), width)) {
  for (int axis = 0; axis < D; ++axis)
    per_side_squared_[axis] = heat.cell_time() / std::pow(grid.geometry().spacing(axis), 2);
  for (const CellRun& run : grid.runs()) std::fill_n(inside_.at(run.i.begin, run.j, run.k), run.i.size(), 1);
  exchange_halo(grid.partition(), inside_, halo);

  const auto offsets = offsets_around<D>(inside_);
  const Box corners = around_.box();
  for_each_row(corners, [&](int j, int k) {
    for (int i = corners[0].begin; i < corners[0].end; ++i) {
      for (int c = 0; c < 1 << D; ++c) *around_.at(i, j, k) |= inside_.at(i, j, k)[offsets[c]] << c;
    }
  });
  find_pockets();
  update(heat);
}

/// A slanting wall is a staircase, and the flow stagnates in the pocket under each step. The corners on the
/// wall would gather there while their neighbours move on, so they take the flow that passes the pocket.
/// Where two long walls meet there is no step, and the corner stays.
template <int D>
void WallFlow<D>::find_pockets() {
  const Box corners = grid_.owned().grown(D, 0, 1);
  for_each_row(corners, [&](int j, int k) {
    for (Triple corner{corners[0].begin, j, k}; corner[0] < corners[0].end; ++corner[0]) {
      const unsigned around = cells_around(corner);
      if (around == 0 || std::popcount(around) == 1 << D) continue;
      std::array<int, D> inward{};  // 0 unless all the inside cells lie on one side
      for (int a = 0; a < D; ++a)
        inward[a] = ((around & lower_side[a]) == 0 ? 1 : 0) - ((around & ~lower_side[a]) == 0 ? 1 : 0);
      const auto wall_ends = [&](int across, int along) {
        return open_faces(cells_around(stepped(corner, along, inward[along])), across) != 0;
      };
      for (int a = 0; a < D; ++a) {
        bool is_step = false;
        for (int b = 0; b < D; ++b)
          is_step |= a != b && inward[a] != 0 && inward[b] != 0 && (wall_ends(a, b) || wall_ends(b, a));
        if (is_step) pockets_.push_back({corner, a, inward[a]});
      }
    }
  });
}

template <int D>
void WallFlow<D>::update(const WalledHeat& heat) {
  const LoggedEvent event("WallFlow");
  heat.write_potential(potential_);
  heat.write_ratio(ratio_);
  exchange_halo(grid_.partition(), potential_, halo);
  exchange_halo(grid_.partition(), ratio_, halo);
  fill_nodes();
  fill_pockets();
}

/// A corner takes the mean of the open faces and of the inside cells that meet there.
template <int D>
void WallFlow<D>::fill_nodes() {
  constexpr unsigned all = (1 << (1 << D)) - 1;
  const auto offsets = offsets_around<D>(potential_);
  const auto fill = [&](unsigned around, const double* potential, const double* ratio, float* node) {
    simd::unrolled<D>([&](int axis) {
      const unsigned open = open_faces(around, axis);
      double drop = 0;
      simd::unrolled<1 << D>([&](int c) {
        if ((open >> c & 1) != 0) drop += potential[offsets[c]] - potential[offsets[c | 1 << axis]];
      });
      node[axis] = static_cast<float>(drop * per_side_squared_[axis] / std::max(std::popcount(open), 1));
    });
    double total = 0;
    simd::unrolled<1 << D>([&](int c) { total += ratio[offsets[c]]; });
    node[before] = node[after];
    node[after] = static_cast<float>(total / std::popcount(around));
  };
  const Box corners = around_.box();
  simd::fused([&] {
    for_each_row(corners, [&](int j, int k) {
      const int first = corners[0].begin;
      const std::uint8_t* around = around_.at(first, j, k);
      const double *potential = potential_.at(first, j, k), *ratio = ratio_.at(first, j, k);
      float* nodes = node_at({first, j, k});
      for (int i = 0; i < corners[0].size(); ++i) {
        if (around[i] == all) {
          fill(all, potential + i, ratio + i, nodes + width * i);  // compiled without tests
        } else if (around[i] != 0) {
          fill(around[i], potential + i, ratio + i, nodes + width * i);
        }
      }
    });
  });
}

template <int D>
void WallFlow<D>::fill_pockets() {
  std::vector<float> fluxes;  // one pocket may look at another
  fluxes.reserve(pockets_.size());
  for (const Pocket& pocket : pockets_)
    fluxes.push_back(node_at(stepped(pocket.corner, pocket.axis, pocket.inward))[pocket.axis]);
  for (std::size_t n = 0; n < pockets_.size(); ++n) node_at(pockets_[n].corner)[pockets_[n].axis] = fluxes[n];
}

template <int D>
void WallFlow<D>::cover(int reach) {
  const Wanted cells = [&](int axis, int part) {
    return grid_.partition().range(axis, part).grown(reach, reach) & grid_.partition().whole()[axis];
  };
  const Box covered = wanted_box(grid_.partition(), cells);
  if (grid_.comm().any(clearance_.box() != covered.grown(D, 1, 2))) {
    Block<float> wider(floats_of(covered.grown(D, 1, 2), width));
    copy(nodes_, floats_of(around_.box(), width), wider);
    nodes_ = std::move(wider);
    measure_clearance(cells);
  }
  const Partition corners = grid_.partition().corners();
  Triple floats = corners.sizes();
  floats[0] *= width;
  const auto wanted = [&](int axis, int part) {
    const Range range = cells(axis, part).grown(0, 1);
    return axis == 0 ? Range{width * range.begin, width * range.end} : range;
  };
  exchange(corners.rescaled(floats), nodes_, wanted, nodes_);
}

template <int D>
void WallFlow<D>::measure_clearance(const Wanted& cells) {
  const Box covered = wanted_box(grid_.partition(), cells);
  clearance_ = Block<int>(covered.grown(D, 1, 2));
  exchange(grid_.partition(), inside_, cells, clearance_);
  int* const steps = clearance_.data();
  const auto count = static_cast<std::ptrdiff_t>(clearance_.box().count());
  // The layer around is 0, so a sweep can run on from one row into the next.
  const auto sweep = [&](std::ptrdiff_t n, int direction, int most) {
    for (int axis = 0; axis < D; ++axis)
      most = std::min(most, steps[n - direction * clearance_.stride(axis)] + 1);
    steps[n] = most;
  };
  for (std::ptrdiff_t n = 0; n < count; ++n) {
    if (steps[n] > 0) sweep(n, 1, Geometry::longest_axis);
  }
  for (std::ptrdiff_t n = count - 1; n >= 0; --n) {
    if (steps[n] > 0) sweep(n, -1, steps[n]);
  }
}

template class WallFlow<1>;
template class WallFlow<2>;
template class WallFlow<3>;

}  // namespace equipart
