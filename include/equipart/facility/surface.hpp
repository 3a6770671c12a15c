#pragma once

#include "equipart/space/grid.hpp"

namespace equipart::facility {

/// An axis that is not in use holds 0.
using Place = std::array<double, 3>;

/// A box around some places.
struct Bounds {
  Place low, high;

  void add(const Bounds& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    }
  }
};

/// Where on the globe a 2D grid lies, in radians. Both are linear between the values given.
struct Graticule {
  Interval longitudes;            ///< of its left and right edges
  std::vector<double> latitudes;  ///< at equal steps of y, from its lower edge to its upper one
};

/// What distances are measured on: a flat space, or the Earth as a sphere. It turns the grid's coordinates
/// into those of a space in which the nearest place in a straight line is the nearest on the surface.
class Surface {
 public:
  static constexpr double earth_radius = 6371.0088;  // km, the mean

  explicit Surface(Geometry geometry) : geometry_(std::move(geometry)) {}
  Surface(Geometry geometry, Graticule graticule)
      : geometry_(std::move(geometry)), graticule_(std::move(graticule)) {}

  const Geometry& geometry() const { return geometry_; }
  bool is_globe() const { return !graticule_.latitudes.empty(); }
  /// Of the space.
  int axes() const { return is_globe() ? 3 : geometry_.dimension; }
  /// No two places of the grid are further apart.
  double diameter() const;

  Place to_space(const Place& coordinates) const;
  /// Longitudes come out within half a turn of the grid's middle.
  Place to_coordinates(const Place& place) const;
  /// The nearest place on the surface.
  Place grounded(const Place& place) const;
  /// The part of a vector that lies along the surface at a place on it.
  Place tangent(const Place& place, const Place& vector) const;

  /// The longitude of an x and the latitude of a y, on a globe.
  double longitude(double x) const;
  double latitude(double y) const;

 private:
  Geometry geometry_;
  Graticule graticule_{};
};

inline double squared_gap(const Place& a, const Place& b) {
  const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return x * x + y * y + z * z;
}

}  // namespace equipart::facility
