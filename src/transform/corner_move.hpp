#pragma once

#include "transform/cell_shape.hpp"

namespace equipart::cell {

/// A quantity that is linear in the place of one corner.
template <int D>
struct Linear {
  Doubles value;
  Point<D> gradient;
};

/// A cell, as it depends on one of its corners. It is sound if all its `parts` are positive.
template <int D>
struct Seen {
  Linear<D> volume;
  std::array<Linear<D>, D == 2 ? 2 : 1> parts;
};

/// `c` are the cell's corners, from the one that moves, which is at 0. `sign` is -1 if that order mirrors the
/// cell. The parts are twice the triangles on either side of the better diagonal.
inline Seen<2> seen_from_corner(const std::array<Point<2>, 4>& c, double sign) {
  const auto triangle = [&](const Point<2>& from, const Point<2>& to) {
    return Linear<2>{sign * cross(from, to), {{sign * (from[1] - to[1]), sign * (to[0] - from[0])}}};
  };
  const Linear<2> own = triangle(c[1], c[2]), first = triangle(c[1], c[3]), second = triangle(c[3], c[2]);
  const Doubles twice = first.value + second.value, opposite = twice - own.value;
  const auto through_own = simd::min(first.value, second.value) > simd::min(own.value, opposite);
  const auto pick = [&](const Linear<2>& a, const Linear<2>& b) {
    return Linear<2>{
        through_own ? a.value : b.value,
        {{through_own ? a.gradient[0] : b.gradient[0], through_own ? a.gradient[1] : b.gradient[1]}}};
  };
  return {{twice / 2, {{own.gradient[0] / 2, own.gradient[1] / 2}}},
          {pick(first, own), pick(second, {opposite, {}})}};
}

inline Seen<3> seen_from_corner(std::array<Point<3>, 8> c, double sign) {
  Linear<3> volume{sign * shape_of(c).volume, {}};
  simd::unrolled<3>([&](int axis) {
    c[0] = {};
    c[0][axis] += 1;
    volume.gradient[axis] = sign * shape_of(c).volume - volume.value;
  });
  return {volume, {volume}};
}

/// The least-squares move of a corner, for several linear quantities that should change by given amounts.
template <int D>
class Fit {
 public:
  void add(const Point<D>& gradient, Doubles change, Doubles weight) {
    simd::unrolled<D>([&](int a) {
      const Doubles pull = weight * gradient[a];
      right_[a] += pull * change;
      simd::unrolled<D>([&](int b) {
        if (b <= a) matrix_[a][b] += pull * gradient[b];
      });
    });
  }

  /// `freedom` is 1 along the axes on which it may move, and 0 on the others.
  Point<D> solve(const Point<D>& freedom, double damping) {
    Doubles trace{};
    simd::unrolled<D>([&](int a) { trace += matrix_[a][a]; });
    // Gaussian elimination. A pivot whose inverse is 0 holds its axis.
    Point<D> inverses, move;
    simd::unrolled<D>([&](int a) {
      inverses[a] = freedom[a] / (matrix_[a][a] + damping * trace + 1e-300);
      for (int b = a + 1; b < D; ++b) {
        const Doubles factor = matrix_[b][a] * inverses[a];
        right_[b] -= factor * right_[a];
        for (int c = a + 1; c <= b; ++c) matrix_[b][c] -= factor * matrix_[c][a];
      }
    });
    for (int a = D - 1; a >= 0; --a) {
      for (int b = a + 1; b < D; ++b) right_[a] -= matrix_[b][a] * move[b];
      move[a] = right_[a] * inverses[a];
    }
    return move;
  }

 private:
  std::array<Point<D>, D> matrix_{};  // the lower triangle
  Point<D> right_{};
};

}  // namespace equipart::cell
