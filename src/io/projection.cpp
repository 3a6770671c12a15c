#include "equipart/io/projection.hpp"

#include <cmath>
#include <numbers>

#include "equipart/runtime/error.hpp"
#include "io/gdal.hpp"

namespace equipart {
namespace {

constexpr double radians = std::numbers::pi / 180;

/// An edge of over half a turn goes the short way round, unless it runs along a pole or right around the
/// globe.
bool jumps(const Vertex& from, const Vertex& to) {
  const double span = std::abs(to[0] - from[0]);
  return span > 180 && span < 360 - 1e-6 && std::min(std::abs(from[1]), std::abs(to[1])) < 90;
}

struct Longitudes {
  double gap = 0, cut = -180;           // the widest run of free degrees, and its middle
  std::optional<std::size_t> jumper{};  // a feature with an edge across the antimeridian
};

Longitudes longitudes_of(const Layer& layer) {
  Longitudes found;
  LongitudeCoverage coverage;
  for (std::size_t index = 0; index < layer.features.size(); ++index) {
    for_each_path(layer.features[index].shape, [&](const Path& path) {
      for (std::size_t n = 1; n < path.size(); ++n) {
        auto [west, east] = std::minmax({path[n - 1][0], path[n][0]});
        if (jumps(path[n - 1], path[n])) found.jumper = index, west = std::exchange(east, west + 360);
        coverage.add(west, east);
      }
    });
  }
  const auto [width, middle] = coverage.find_widest_gap();
  found.gap = width, found.cut = middle;
  return found;
}

/// The cosine of the largest angle between a vertex and this point.
double nearness(const Layer& layer, const Vertex& centre) {
  double least = 1;
  for (const Feature& feature : layer.features) {
    Extent box;
    box.add(feature.shape);
    if (feature.shape.parts.empty()) continue;
    for (const double longitude : {box.low[0], box.high[0]}) {
      for (const double latitude : {box.low[1], box.high[1]}) {
        least = std::min(least, std::sin(latitude * radians) * std::sin(centre[1] * radians) +
                                    std::cos(latitude * radians) * std::cos(centre[1] * radians) *
                                        std::cos((longitude - centre[0]) * radians));
      }
    }
  }
  return least;
}

/// Makes longitudes run on without a jump, from the cut eastwards.
void unwrap(Layer& layer, double cut) {
  for (Feature& feature : layer.features) {
    for_each_path(feature.shape, [&](Path& path) {
      for (Vertex& vertex : path) vertex[0] -= 360 * std::floor((vertex[0] - cut) / 360);
    });
  }
}

/// Around a pole, both sides of the antimeridian must get the very same points, or a hairline gap is left.
void close_seam(Layer& layer, double longest_edge) {
  for (Feature& feature : layer.features) {
    for_each_path(feature.shape, [&](Path& path) {
      densify(path, longest_edge);
      for (Vertex& vertex : path) vertex[0] = vertex[0] == -180 ? 180 : vertex[0];
    });
  }
}

}  // namespace

std::string lon_lat_crs() { return SRS_WKT_WGS84_LAT_LONG; }

bool is_lon_lat(const std::string& crs) { return !crs.empty() && parse_crs(crs).IsGeographic() != 0; }

void LongitudeCoverage::add(double west, double east) {
  const double start = wrap_longitude(west, -180) + 180, end = start + std::min(east - west, 360.0);
  for (auto degree = static_cast<int>(std::clamp(start, 0.0, 360.0)); degree <= std::min(end, 720.0);
       ++degree)
    is_covered_.set(degree % 360);
}

void LongitudeCoverage::add_points(std::span<const double> longitudes) {
  for (const double longitude : longitudes) add(longitude, longitude);
}

LongitudeCoverage::Gap LongitudeCoverage::find_widest_gap() const {
  Gap widest;
  for (int degree = 0, run = 0; degree < 720; ++degree) {
    run = is_covered_[degree % 360] ? 0 : run + 1;
    if (run > widest.width)
      widest = {static_cast<double>(run), std::remainder(degree + 1 - run / 2.0 - 180, 360)};
  }
  return widest;
}

std::optional<double> LongitudeCoverage::find_better_cut(double range) const {
  const auto [width, middle] = find_widest_gap();
  if (range <= 180 || width < 30 || width <= 360 - range) return std::nullopt;
  const double data_start = middle + width / 2;
  return data_start >= 180 ? middle - 360 : middle;
}

void to_radians(const std::string& crs, std::span<Vertex> vertices) {
  const std::string geographic_crs = get_geographic_crs(crs);
  if (!is_lon_lat(crs) && !Reprojection(crs, geographic_crs).apply(vertices))
    throw InputError("the grid cannot be placed on the globe: {}", gdal_error());
  const double unit = parse_crs(geographic_crs).GetAngularUnits();
  for (Vertex& vertex : vertices) vertex = {unit * vertex[0], unit * vertex[1]};
}

Reprojection::Reprojection(const std::string& from, const std::string& to) : to_(to) {
  if (from.empty() || to.empty() || (is_wgs84(from) && is_wgs84(to))) return;
  const OGRSpatialReference source = parse_crs(from), target = parse_crs(to);
  if (source.IsSame(&target) != 0) return;
  transformation_.reset(OGRCreateCoordinateTransformation(&source, &target));
  if (!transformation_)
    throw InputError("its coordinates cannot be taken to {}: {}", target.GetName(), gdal_error());
}

bool Reprojection::apply(std::span<Vertex> vertices) const {
  if (!transformation_ || vertices.empty()) return true;
  std::vector<double> x, y;
  for (const Vertex& vertex : vertices) x.push_back(vertex[0]), y.push_back(vertex[1]);
  std::vector<int> placed(vertices.size());
  transformation_->Transform(static_cast<int>(x.size()), x.data(), y.data(), nullptr, placed.data());
  for (std::size_t n = 0; n < x.size(); ++n)
    vertices[n] = placed[n] != 0 ? Vertex{x[n], y[n]} : Vertex{INFINITY, INFINITY};
  return !std::ranges::contains(placed, 0);
}

Extent Reprojection::image_of(const Extent& box) const {
  Path lattice = make_lattice(box, 64);
  static_cast<void>(apply(lattice));  // the corners of a map of the world are off the globe
  Extent image;
  for (const Vertex& vertex : lattice) {
    if (std::isfinite(vertex[0])) image.add(vertex);
  }
  return image;
}

void Reprojection::apply(Layer& layer, double longest) const {
  layer.crs = to_;
  for (std::size_t index = 0; transformation_ && index < layer.features.size(); ++index) {
    for_each_path(layer.features[index].shape, [&](Path& path) {
      densify(path, longest);
      if (!apply(path)) throw InputError("{} cannot be projected: {}", layer.describe(index), gdal_error());
    });
  }
}

bool drop_false_lon_lat(Layer& layer) {
  constexpr double slack = 1e-3;
  const Extent all = layer.extent();
  const bool fits = std::max(-all.low[0], all.high[0]) < 360 + slack && all.side(0) < 361 &&
                    std::max(-all.low[1], all.high[1]) < 90 + slack;
  if (fits || !is_lon_lat(layer.crs)) return false;
  layer.crs.clear();
  return true;
}

std::string project_to_equal_area(Layer& layer) {
  constexpr double wide_gap = 30, azimuthal_reach = 70, longest_edge = 0.25;  // degrees
  const Longitudes longitudes = longitudes_of(layer);
  const bool cuts_anew = longitudes.gap >= wide_gap || (longitudes.jumper && longitudes.gap > 0);
  if (cuts_anew) unwrap(layer, longitudes.cut);
  const Extent all = layer.extent();
  const Vertex centre{cuts_anew || all.high[0] > 181 ? all.middle(0) : 0,
                      cuts_anew ? all.middle(1) : std::copysign(90, all.middle(1))};
  const bool is_local = nearness(layer, centre) > std::cos(azimuthal_reach * radians);
  if (longitudes.jumper && !cuts_anew)
    throw InputError("{} crosses the antimeridian, and no other meridian is free; split it there",
                     layer.describe(*longitudes.jumper));

  const OGRSpatialReference globe = parse_crs(layer.crs);
  std::string name = fmt::format("+proj={} +lon_0={:.4f} +lat_0={:.4f}", is_local ? "laea" : "eqearth",
                                 std::remainder(centre[0], 360), is_local ? centre[1] : 0);
  OGRSpatialReference plane;
  plane.importFromProj4((name + " +ellps=WGS84 +units=m").c_str());
  plane.CopyGeogCSFrom(&globe);
  const bool is_polar = is_local && !cuts_anew;
  if (is_polar) close_seam(layer, longest_edge);
  Reprojection(layer.crs, wkt_of(&plane)).apply(layer, is_polar ? INFINITY : longest_edge);
  return name;
}

}  // namespace equipart
