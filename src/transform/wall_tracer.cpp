#include "transform/wall_tracer.hpp"

#include <bit>
#include <cmath>

#include "transform/wall_paths.hpp"

namespace equipart {
namespace {

/// Whether the inside cells around a corner are joined through faces. If not, it belongs to both sides of a
/// wall, and cannot move.
template <int D>
bool is_one_group(unsigned around) {
  unsigned reached = around & -around;
  for (unsigned earlier = 0; reached != earlier;) {
    earlier = reached;
    for (int c = 0; c < 1 << D; ++c) {
      for (int axis = 0; axis < D; ++axis) reached |= around & (earlier >> c & 1) << (c ^ 1 << axis);
    }
  }
  return around != 0 && reached == around;
}

}  // namespace

template <int D>
WallTracer<D>::WallTracer(const Grid& grid, const WalledHeat& heat) : grid_(grid), flow_(grid, heat) {
  const Box corners = grid.owned().grown(D, 0, 1);
  for (int axis = 0; axis < D; ++axis) places_.emplace_back(corners);
  std::array<bool, 1 << (1 << D)> moves;
  for (unsigned around = 0; around < moves.size(); ++around) moves[around] = is_one_group<D>(around);
  std::size_t offset = 0;
  for_each_row(corners, [&](int j, int k) {
    for (Triple corner{corners[0].begin, j, k}; corner[0] < corners[0].end; ++corner[0], ++offset) {
      const unsigned around = flow_.cells_around(corner);
      const unsigned home = moves[around] ? std::bit_width(around) - 1 : ~0U;  // the cell that it starts in
      for (int a = 0; a < D; ++a)
        places_[a].data()[offset] = corner[a] - ((home >> a & 1) != 0 ? 0.0 : WallPaths<D>::gap);
      if (moves[around]) moving_.push_back(offset);
    }
  });
}

template <int D>
void WallTracer<D>::follow(const WalledHeat& heat) {
  flow_.update(heat);
  const LoggedEvent event("WallTrace");
  flow_.cover(reach_);
  for (auto left = carry(moving_); grid_.comm().any(!left.empty()); left = carry(left)) {
    reach_ += reach_ / 2;
    flow_.cover(reach_);
  }
  // Two ranks advect a corner on the cut between them, in steps that may differ. The owner's position counts.
  const Partition corners = grid_.partition().corners();
  for (Block<double>& positions : places_)
    exchange(
        corners, positions, [&](int axis, int part) { return corners.range(axis, part).grown(0, 1); },
        positions);
}

template <int D>
void WallTracer<D>::serialize(Archive& archive) {
  archive.scalars("halo_width", reach_);
  for (int axis = 0; axis < D; ++axis)
    archive.block(fmt::format("position_{}", axis), grid_.partition().corners(), places_[axis]);
}

/// Returns the corners that would leave the covered cells. They have not moved.
template <int D>
std::vector<std::size_t> WallTracer<D>::carry(const std::vector<std::size_t>& corners) {
  std::vector<std::size_t> left;
  using Paths = WallPaths<D>;
  Paths paths(flow_, grid_.geometry().cells);
  simd::fused([&] {
    for (std::size_t first = 0; first < corners.size(); first += Paths::lanes) {
      const auto corner = [&](int lane) { return corners[std::min(first + lane, corners.size() - 1)]; };
      typename Paths::Places x;
      simd::unrolled<D>([&](int a) {
        using Exact = simd::Pack<double, Paths::lanes>;
        const auto place = simd::pack_of<Exact>([&](int lane) { return places_[a].data()[corner(lane)]; });
        x.cell[a] = __builtin_convertvector(place, typename Paths::Ints);
        x.within[a] =
            __builtin_convertvector(place - __builtin_convertvector(x.cell[a], Exact), simd::Floats);
      });
      const auto has_left = paths.carry(x);
      for (int lane = 0; lane < Paths::lanes && first + lane < corners.size(); ++lane) {
        if (has_left[lane] != 0) {
          left.push_back(corner(lane));
        } else {
          for (int a = 0; a < D; ++a)
            places_[a].data()[corner(lane)] = x.cell[a][lane] + double{x.within[a][lane]};
        }
      }
    }
  });
  return left;
}

template <int D>
CornerMap WallTracer<D>::finish() && {
  const Geometry& geometry = grid_.geometry();
  for (int axis = 0; axis < D; ++axis) {
    for (double& place : std::span(places_[axis].data(), places_[axis].box().count())) {
      const int corner = static_cast<int>(place + WallPaths<D>::gap);
      place = geometry.corner(axis, corner) + std::max(place - corner, 0.0) * geometry.spacing(axis);
    }
  }
  return std::move(places_);
}

template class WallTracer<1>;
template class WallTracer<2>;
template class WallTracer<3>;

}  // namespace equipart
