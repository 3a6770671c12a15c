#pragma once

#include <bitset>
#include <cmath>
#include <memory>

#include "equipart/io/layer.hpp"
#include "equipart/space/grid.hpp"

class OGRCoordinateTransformation;

// These work on one rank, and throw InputError. Coordinate systems are WKT, and x is longitude or easting.

namespace equipart {

/// Longitude and latitude on WGS 84.
[[nodiscard]] std::string lon_lat_crs();
[[nodiscard]] bool is_lon_lat(const std::string& crs);

/// The true area in km^2 of a cell in each row, for longitude and latitude and for Mercator, whose cells
/// shrink towards the poles. Empty for any other system.
[[nodiscard]] std::vector<double> true_row_areas(const Geometry& geometry, const std::string& crs);

/// Sets the geometry's row_areas; or its area_scales, in any other projection that distorts the area of some
/// cell by over 1%.
void set_true_areas(Geometry& geometry);

/// The same meridian from `west` to `west` + 360, both included.
[[nodiscard]] inline double wrap_longitude(double longitude, double west) {
  return longitude >= west && longitude <= west + 360
             ? longitude
             : longitude - 360 * std::floor((longitude - west) / 360);
}

/// The whole degrees of longitude that hold some data.
class LongitudeCoverage {
 public:
  struct Gap {
    double width = 0, middle = -180;
  };

  void add(double west, double east);
  void add_points(std::span<const double> longitudes);
  Gap find_widest_gap() const;
  /// Where to cut data that now span `range` degrees, if another cut makes them narrower and leaves a gap of
  /// 30 degrees or more. The data then lie within the 360 degrees east of it.
  std::optional<double> find_better_cut(double range) const;

 private:
  std::bitset<360> is_covered_;  // from -180
};

/// Takes coordinates to longitude and latitude in radians, on their own datum.
void to_radians(const std::string& crs, std::span<Vertex> vertices);

/// From one coordinate system to another. It changes nothing if they are the same, or either is unknown.
class Reprojection {
 public:
  Reprojection() = default;
  Reprojection(const std::string& from, const std::string& to);

  bool changes_nothing() const { return !transformation_; }
  /// A vertex that has no image becomes infinite, and it then returns false.
  [[nodiscard]] bool apply(std::span<Vertex> vertices) const;
  /// The extent of the images of a lattice of points over the box.
  Extent image_of(const Extent& box) const;
  /// Its edges are first cut into pieces of at most `longest`, since they bend.
  void apply(Layer& layer, double longest) const;

 private:
  std::string to_;
  std::shared_ptr<OGRCoordinateTransformation> transformation_;
};

/// Forgets a layer's claim to be in longitude and latitude if its coordinates cannot be, as GeoJSON makes
/// that claim for any file. Returns whether it did.
bool drop_false_lon_lat(Layer& layer);

/// Takes a layer in longitude and latitude to an equal-area plane, in metres: Lambert's azimuthal one around
/// its middle, or Equal Earth if it spans most of a hemisphere or more. The cut runs through the widest gap
/// between its longitudes, so a region may cross the antimeridian. Returns the projection's name.
std::string project_to_equal_area(Layer& layer);

}  // namespace equipart
