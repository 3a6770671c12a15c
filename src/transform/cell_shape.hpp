#pragma once

#include "numerics/simd.hpp"

/// The volumes of mapped cells with straight edges, a pack of cells at a time.
namespace equipart::cell {

using simd::Doubles;

template <int D>
struct Point : std::array<Doubles, D> {
  Point operator-(const Point& other) const {
    Point difference;
    simd::unrolled<D>([&](int a) { difference[a] = (*this)[a] - other[a]; });
    return difference;
  }
};

inline Doubles cross(const Point<2>& a, const Point<2>& b) { return a[0] * b[1] - a[1] * b[0]; }

inline Doubles triple(const Point<3>& a, const Point<3>& b, const Point<3>& c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

struct Shape {
  Doubles volume;
  Doubles soundness;  // positive unless the cell is folded
};

/// Bit a of a corner's number says that it is the upper one along axis a.
inline Shape shape_of(const std::array<Point<1>, 2>& c) { return {(c[1] - c[0])[0], (c[1] - c[0])[0]}; }

inline Shape shape_of(const std::array<Point<2>, 4>& c) {
  const Point<2> bottom = c[1] - c[0], top = c[3] - c[2], left = c[2] - c[0], right = c[3] - c[1];
  const Doubles first = cross(bottom, left), opposite = cross(top, right);
  return {(first + opposite) / 2,
          simd::max(simd::min(first, opposite), simd::min(cross(bottom, right), cross(top, left)))};
}

/// The exact volume of a trilinear cell.
inline Shape shape_of(const std::array<Point<3>, 8>& c) {
  const Doubles volume = (triple((c[7] - c[1]) - (c[0] - c[6]), c[7] - c[2], c[3] - c[0]) +
                          triple(c[6] - c[0], (c[7] - c[2]) - (c[0] - c[5]), c[7] - c[4]) +
                          triple(c[7] - c[1], c[5] - c[0], (c[7] - c[4]) - (c[0] - c[3]))) /
                         12;
  return {volume, volume};
}

}  // namespace equipart::cell
