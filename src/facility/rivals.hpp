#pragma once

#include <bit>
#include <cmath>

#include "equipart/facility/surface.hpp"
#include "numerics/simd.hpp"

namespace equipart::facility {

/// A facility that may be the nearest to some point of a box.
struct Rival {
  Place place;
  std::int64_t index;
};

/// The lists of rivals for boxes within boxes, on a stack: the filter of Kanungo and others. With `depth` 2
/// they hold every point's second nearest facility too. Lists keep the facilities' order.
template <int axes, int depth = 1>
class Rivals {
 public:
  struct List {
    std::size_t begin, end;
  };

  explicit Rivals(std::span<const Place> sites) : stack_(2 * sites.size()), all_{0, sites.size()} {
    for (std::size_t n = 0; n < sites.size(); ++n) stack_[n] = {sites[n], static_cast<std::int64_t>(n)};
  }

  List all() const { return all_; }
  std::span<const Rival> operator[](List list) const { return {&stack_[list.begin], list.end - list.begin}; }

  /// Leaves out those that are over `reach` outside the box along some axis. Lists above `list` are lost.
  List within(List list, const Bounds& box, double reach) {
    Rival* kept = room_above(list);
    for (const Rival& rival : (*this)[list]) {
      double gap = 0;
      for (int axis = 0; axis < axes; ++axis)
        gap =
            simd::max(gap, simd::max(box.low[axis] - rival.place[axis], rival.place[axis] - box.high[axis]));
      *kept = rival;
      kept += gap <= reach ? 1 : 0;
    }
    return {list.end, static_cast<std::size_t>(kept - stack_.data())};
  }

  /// The facility that the last call of `narrowed` found nearest to the middle.
  std::size_t last_guard() const { return last_guard_; }

  /// Leaves out those that the nearest to the box's middle beat all over it. Lists above `list` are lost.
  List narrowed(List list, const Bounds& box) {
    const std::size_t count = list.end - list.begin;
    Rival* kept = room_above(list);
    const Rival* rivals = &stack_[list.begin];
    Place middle{}, side{};
    double slack = 0;  // for the rounding of the middle
    for (int axis = 0; axis < axes; ++axis) {
      middle[axis] = (box.low[axis] + box.high[axis]) / 2;
      slack += 1e-15 * std::abs(middle[axis]);
    }
    for (int axis = 0; axis < axes; ++axis) side[axis] = box.high[axis] - box.low[axis] + slack;

    double* squares = squares_.data();
    // A square's leading bits and then the position, so that the least are found without a branch.
    constexpr std::uint64_t position_mask = (1 << 26) - 1;
    std::array<std::uint64_t, 2> least{~0ULL, ~0ULL};
    for (std::size_t n = 0; n < count; ++n) {
      double square = 0;
      for (int axis = 0; axis < axes; ++axis)
        square += (rivals[n].place[axis] - middle[axis]) * (rivals[n].place[axis] - middle[axis]);
      squares[n] = square;
      const std::uint64_t key = (std::bit_cast<std::uint64_t>(square) & ~position_mask) | n;
      least[1] = simd::min(least[1], simd::max(least[0], key));
      least[0] = simd::min(least[0], key);
    }
    std::array<Place, depth> guards;
    std::array<double, depth> guard_squares;
    for (int n = 0; n < depth; ++n) {
      guards[n] = rivals[least[n] & position_mask].place;
      guard_squares[n] = squares[least[n] & position_mask];
    }
    last_guard_ = rivals[least[0] & position_mask].index;

    // |x - rival|^2 - |x - guard|^2 is linear in x, so it is least at a corner.
    for (std::size_t n = 0; n < count; ++n) {
      std::array reaches = guard_squares;
      for (int guard = 0; guard < depth; ++guard) {
        for (int axis = 0; axis < axes; ++axis)
          reaches[guard] += side[axis] * std::abs(rivals[n].place[axis] - guards[guard][axis]);
      }
      *kept = rivals[n];
      kept += squares[n] <= simd::max(reaches.front(), reaches.back()) * (1 + 1e-12) ? 1 : 0;
    }
    return {list.end, static_cast<std::size_t>(kept - stack_.data())};
  }

 private:
  Rival* room_above(List list) {
    if (const std::size_t needed = 2 * list.end - list.begin; stack_.size() < needed)
      stack_.resize(2 * needed);
    return &stack_[list.end];
  }

  std::size_t last_guard_ = 0;
  std::vector<Rival> stack_;
  List all_;
  std::vector<double> squares_ = std::vector<double>(all_.end);
};

/// For a pack of points: the nearest and second nearest of the rivals, by their positions in the list, and
/// the squares of their distances. The first of equals wins.
template <int depth>
struct Nearest {
  std::array<simd::Doubles, depth> rival, square;

  template <std::size_t axes>
  Nearest(const std::array<simd::Doubles, axes>& points, std::span<const Rival> rivals) {
    rival.fill(simd::Doubles{});
    square.fill(simd::splat<double>(INFINITY));
    for (simd::Doubles position{}; const Rival& next : rivals) {
      simd::Doubles own{};
      for (std::size_t axis = 0; axis < axes; ++axis) {
        const simd::Doubles offset = points[axis] - next.place[axis];
        own += offset * offset;
      }
      if constexpr (depth == 2) {
        rival[1] = own < square[0] ? rival[0] : (own < square[1] ? position : rival[1]);
        square[1] = simd::min(square[1], simd::max(square[0], own));
      }
      rival[0] = simd::max(rival[0], own < square[0] ? position : simd::Doubles{});
      square[0] = simd::min(square[0], own);
      position += 1;
    }
  }
};

/// Calls work(std::integral_constant<int, axes>).
template <class Work>
decltype(auto) with_axes(int axes, const Work& work) {
  if (axes == 1) return work(std::integral_constant<int, 1>{});
  return axes == 2 ? work(std::integral_constant<int, 2>{}) : work(std::integral_constant<int, 3>{});
}

}  // namespace equipart::facility
