#pragma once

#include "transform/wall_flow.hpp"

namespace equipart {

/// Integrates dx/ds = F / q(s) from s = 0 to 1 for a pack of corners, each with its own steps. A corner
/// slides along a wall, and never crosses one.
template <int D>
class WallPaths {
 public:
  using Floats = simd::Floats;
  using Ints = simd::Pack<int>;
  using Vector = std::array<Floats, D>;
  static constexpr int lanes = simd::lanes<float>;
  /// In cells. A place lies in the cell that it rounds down to, so one on an upper wall keeps this far from
  /// it.
  static constexpr float gap = 0x1p-22F;

  struct Places {
    std::array<Ints, D> cell;
    Vector within;  ///< from 0 to 1 - gap
  };

  WallPaths(const WallFlow<D>& flow, const Triple& cells)
      : flow_(flow), whole_(Box::of(cells)), covered_(flow.clearance().box().grown(D, -1, -2)) {
    for (int a = 0; a < D; ++a) {
      stride_[a] = static_cast<int>(flow.clearance().stride(a));
      origin_[a] = flow.clearance().box()[a].begin;
    }
  }

  /// Kutta's third-order method, with steps that keep it close to the midpoint rule. Returns the lanes that
  /// would leave the covered cells, whose places are not valid.
  Ints carry(Places& x) {
    has_left_ = Ints{};
    Floats s{}, h = simd::splat(1.0F);
    for (Ints going = s < 1; simd::any(going); going = (s < 1) & ~has_left_) {
      const Ints index = index_of(x);
      const auto room = simd::pack_of<Floats>(
          [&](int lane) { return static_cast<float>(flow_.clearance().data()[index[lane]]); });
      const Vector k1 = velocity(x, s);
      // A longer move could pass the flow around a wall without sampling it.
      h = simd::min((1 + room / 2) / length(k1), h);
      const Floats shortest = 1e-3F * (s + 1e-3F);
      h = going ? simd::min(simd::max(h, shortest), 1 - s) : Floats{};

      const Vector k2 = velocity(moved(x, room, each([&](int a) { return h / 2 * k1[a]; })), s + h / 2);
      const Vector k3 = velocity(moved(x, room, each([&](int a) { return h * (2 * k2[a] - k1[a]); })), s + h);
      const Vector correction = each([&](int a) { return h / 6 * (k1[a] - 2 * k2[a] + k3[a]); });
      // The correction can vanish by chance on a long step, so the next order is guessed too.
      const Floats change = length(each([&](int a) { return k3[a] - k1[a]; }));
      const Floats bend = change / (length(k1) + length(k3) + tolerance);
      const Floats error = (length(correction) + h / 6 * change * bend * bend) / tolerance;
      const Ints refused = (error > 1) & (h > shortest);
      x = moved(x, room, each([&](int a) { return refused ? Floats{} : h * k2[a] + correction[a]; }));
      s = refused ? s : (h == 1 - s ? simd::splat(1.0F) : s + h);
      h *= simd::max(1 / (0.5F + error), simd::splat(0.3F));
    }
    return has_left_;
  }

 private:
  using Flow = WallFlow<D>;
  static constexpr float tolerance = 0.02F;  // in cells

  template <class Component>
  static Vector each(const Component& component) {
    Vector vector;
    simd::unrolled<D>([&](int a) { vector[a] = component(a); });
    return vector;
  }

  /// Along the axes.
  static Floats length(const Vector& vector) {
    Floats sum{};
    simd::unrolled<D>([&](int a) { sum += simd::abs(vector[a]); });
    return sum;
  }

  Ints index_of(const Places& x) const {
    Ints index{};
    simd::unrolled<D>([&](int a) { index += (x.cell[a] - origin_[a]) * stride_[a]; });
    return index;
  }

  Vector velocity(const Places& x, Floats s) const {
    const Ints index = index_of(x);
    std::array<typename Flow::Node, lanes> nodes;
    simd::unrolled<lanes>([&](int lane) { nodes[lane] = interpolate<D>(index[lane], x.within, lane); });
    const auto part = [&](int n) { return simd::pack_of<Floats>([&](int lane) { return nodes[lane][n]; }); };
    const Floats per_density = 1 / ((1 - s) * part(Flow::before) + s * part(Flow::after));
    return each([&](int a) { return part(a) * per_density; });
  }

  template <int axes>
  Flow::Node interpolate(std::ptrdiff_t index, const Vector& within, int lane) const {
    if constexpr (axes == 0) {
      return simd::load<float, Flow::width>(flow_.nodes().data() + Flow::width * index);
    } else {
      const float t = within[axes - 1][lane];
      const auto lower = interpolate<axes - 1>(index, within, lane);
      return (lower - t * lower) + t * interpolate<axes - 1>(index + stride_[axes - 1], within, lane);
    }
  }

  /// `room` is the clearance of the cells that they start in.
  Places moved(const Places& x, Floats room, const Vector& move) {
    Places target;
    const Vector cells = each([&](int a) {
      const Floats longest = simd::splat(0x1p22F),
                   place = simd::clamp(x.within[a] + move[a], -longest, longest);
      const Ints truncated = __builtin_convertvector(place, Ints);
      const Ints whole = truncated + (place < __builtin_convertvector(truncated, Floats));
      target.cell[a] = x.cell[a] + whole;
      target.within[a] = simd::min(place - __builtin_convertvector(whole, Floats), simd::splat(1 - gap));
      return __builtin_convertvector(whole, Floats);
    });
    const Ints may_hit = length(cells) >= room;
    return simd::any(may_hit) ? slid(x, target, may_hit) : target;
  }

  /// Goes from cell to cell along each axis in turn, for as long as some axis is not blocked.
  [[gnu::noinline]] Places slid(Places x, Places target, Ints may_hit) {
    const Ints starts = index_of(x);
    for (int lane = 0; lane < lanes; ++lane) {
      const int* clearance = flow_.clearance().data() + starts[lane];
      for (bool advanced = may_hit[lane] != 0; std::exchange(advanced, false);) {
        for (int a = 0; a < D; ++a) {
          const int step = std::clamp(target.cell[a][lane] - x.cell[a][lane], -1, 1),
                    next = x.cell[a][lane] + step;
          if (whole_[a].contains(next) && !covered_[a].contains(next)) has_left_[lane] = -1;
          if (step == 0 || clearance[step * stride_[a]] == 0) continue;
          x.cell[a][lane] = next;
          clearance += step * stride_[a];
          advanced = true;
        }
      }
    }
    for (int a = 0; a < D; ++a) {
      const Ints reached = may_hit ? x.cell[a] : target.cell[a];
      target.within[a] = reached < target.cell[a] ? simd::splat(1 - gap)
                                                  : (reached > target.cell[a] ? Floats{} : target.within[a]);
      target.cell[a] = reached;
    }
    return target;
  }

  const Flow& flow_;
  Box whole_, covered_;
  std::array<int, D> stride_, origin_;
  Ints has_left_{};
};

}  // namespace equipart
