#include "equipart/io/grid_projection.hpp"

#include <cmath>
#include <cstring>

#include "equipart/runtime/error.hpp"
#include "io/ogr.hpp"

namespace equipart {
namespace {

constexpr double mean_earth_radius = 6.371e6;  // m
constexpr double longitude_tolerance = 1e-6;   // degrees by which a vertex may pass a cut without being split

Extent get_part_extent(std::span<const Path> paths) {
  Extent extent;
  for (const Path& path : paths) {
    for (const Vertex& vertex : path) extent.add(vertex);
  }
  return extent;
}

void shift_longitudes(Path& path, double degrees) {
  for (Vertex& vertex : path) vertex[0] += degrees;
}

/// Makes the longitudes of a path continuous across each edge that spans over `min_jump` degrees. Returns the
/// number of degrees added to its last vertex.
double unwrap_path(Path& path, double min_jump, double max_jump) {
  double offset = 0;
  for (std::size_t index = 1; index < path.size(); ++index) {
    const double step = path[index][0] + offset - path[index - 1][0];
    if (std::abs(step) > min_jump && std::abs(step) < max_jump) offset -= std::copysign(360, step);
    path[index][0] += offset;
  }
  return offset;
}

/// Unwraps the paths that cross the antimeridian, and closes a ring that encircles a pole along that pole.
/// In a file, an edge is a straight line however long, unless it joins the last 30 degrees on either side in
/// a path that is more than a box. After a projection all edges are short, so each long one is a crossing.
void unwrap_shape(Shape& shape, bool has_short_edges) {
  if (shape.kind == Shape::Kind::points) return;
  for (std::vector<Path>& paths : shape.parts) {
    for (Path& path : paths) {
      const Extent extent = get_part_extent({&path, 1});
      if (extent.side(0) <= 180 || (!has_short_edges && path.size() <= 5)) continue;
      Path unwrapped = path;
      const double winding = has_short_edges ? unwrap_path(unwrapped, 180, INFINITY)
                                             : unwrap_path(unwrapped, 330, 360 - longitude_tolerance);
      if (winding != 0 && shape.kind == Shape::Kind::polygons) {
        const bool is_polar =
            (extent.low[1] > 50 && extent.high[1] < 90) || (extent.high[1] < -50 && extent.low[1] > -90);
        if (!has_short_edges && !is_polar) continue;
        const double pole = std::copysign(90, extent.middle(1));
        const Vertex first = unwrapped.front(), last = unwrapped.back();
        unwrapped.insert(unwrapped.end(), {{last[0], pole}, {first[0], pole}, first});
      }
      path = std::move(unwrapped);
    }
    const double middle = get_part_extent({paths.data(), 1}).middle(0);
    for (Path& hole : std::span(paths).subspan(1))
      shift_longitudes(hole, 360 * std::round((middle - get_part_extent({&hole, 1}).middle(0)) / 360));
  }
}

/// Replaces each part by its copies, whole turns apart, that overlap `window` in longitude. With `cuts`, they
/// are also cut to the window.
void wrap_shape(Shape& shape, const Extent& window, bool cuts) {
  Extent padded = window;
  for (const int axis : {0, 1})
    padded.low[axis] -= longitude_tolerance, padded.high[axis] += longitude_tolerance;
  for (std::vector<Path>& part : std::exchange(shape.parts, {})) {
    const Extent extent = get_part_extent(part);
    if (extent.high[1] < padded.low[1] || extent.low[1] > padded.high[1]) continue;
    int first =
            static_cast<int>(std::floor((window.low[0] - extent.high[0] + longitude_tolerance) / 360)) + 1,
        last = static_cast<int>(std::ceil((window.high[0] - extent.low[0] - longitude_tolerance) / 360)) - 1;
    if (last < first && window.side(0) > 359)  // it lies on the cut
      first = last = padded.holds(extent.low) ? 0 : first;
    for (int turns = first; turns <= last; ++turns) {
      Shape copy{shape.kind, {turns < last ? part : std::exchange(part, {})}};
      for (Path& path : copy.parts[0]) shift_longitudes(path, 360.0 * turns);
      const Extent shifted = get_part_extent(copy.parts[0]);
      if (cuts && !(padded.holds(shifted.low) && padded.holds(shifted.high))) copy = clip_shape(copy, window);
      std::ranges::move(copy.parts, std::back_inserter(shape.parts));
    }
  }
}

Extent make_longitude_window(double west, double east) {
  Extent window;
  window.add(Vertex{west, -90});
  window.add(Vertex{east, 90});
  return window;
}

/// The longitude at which the grid's projection is discontinuous, west of its central meridian.
std::optional<double> find_projection_seam(const Geometry& grid, const Reprojection& forward) {
  char* text = nullptr;
  parse_crs(grid.crs).exportToProj4(&text);
  const std::unique_ptr<char, decltype(&VSIFree)> owner(text, VSIFree);
  const char* parameter = text != nullptr ? std::strstr(text, "+lon_0=") : nullptr;
  const double west = (parameter != nullptr ? CPLAtof(parameter + 7) : 0) - 180;
  std::array<Vertex, 2> sides{{{west + longitude_tolerance, 20}, {west + 360 - longitude_tolerance, 20}}};
  const bool is_torn =
      forward.apply(sides) && std::hypot(sides[0][0] - sides[1][0], sides[0][1] - sides[1][1]) > 1000;
  return is_torn ? std::optional(west) : std::nullopt;
}

/// A window of longitude and latitude that holds a projected grid with a margin. It does not cross `seam`.
Extent find_footprint(const Geometry& grid, const std::string& geographic_crs, const Reprojection& forward,
                      std::optional<double> seam) {
  Extent box;
  for (const double side : {-1.0 / 16, 17.0 / 16})
    box.add(
        Vertex{std::lerp(grid.lower[0], grid.upper[0], side), std::lerp(grid.lower[1], grid.upper[1], side)});
  Path lattice = make_lattice(box, 32);
  const bool is_on_globe = Reprojection(grid.crs, geographic_crs).apply(lattice);
  const double west = seam.value_or(is_on_globe ? lattice[lattice.size() / 2][0] - 180 : -180);
  const Extent globe = make_longitude_window(west, west + 360);
  if (!is_on_globe) return globe;
  Extent footprint;
  for (const auto& [longitude, latitude] : lattice)
    footprint.add(Vertex{wrap_longitude(longitude, west), latitude});
  if (footprint.side(0) <= 150) return footprint;
  footprint.low[0] = globe.low[0], footprint.high[0] = globe.high[0];
  for (const double latitude : {-90, 90}) {
    if (Vertex pole{0, latitude}; forward.apply({&pole, 1}) && box.holds(pole))
      footprint.add(Vertex{west, latitude});
  }
  return footprint;
}

/// Cuts a layer in longitude and latitude so that `forward` is continuous on each part.
void cut_for_projection(Layer& layer, const Geometry& grid, const Reprojection& forward, Clipping clipping) {
  const std::optional<double> seam = find_projection_seam(grid, forward);
  if (!seam && clipping == Clipping::none) return;
  const Extent window = clipping == Clipping::to_grid ? find_footprint(grid, layer.crs, forward, seam)
                                                      : make_longitude_window(*seam, *seam + 360);
  const double inset = seam ? 1e-9 : 0;  // on the seam itself, rounding would decide the side
  for (Feature& feature : layer.features) {
    wrap_shape(feature.shape, window, true);
    for_each_path(feature.shape, [&](Path& path) {
      for (Vertex& vertex : path) {
        vertex = {std::clamp(vertex[0], window.low[0] + inset, window.high[0] - inset),
                  std::clamp(vertex[1], -90.0, 90.0)};
      }
    });
  }
}

double get_metres_per_unit(const std::string& crs) {
  const OGRSpatialReference system = parse_crs(crs);
  return system.IsGeographic() != 0 ? mean_earth_radius * system.GetAngularUnits() : system.GetLinearUnits();
}

/// A chord of length L departs from an arc of the Earth's radius R by L^2 / 8R. That is kept to 1% of a cell.
double compute_max_edge_length(const Layer& layer, const Geometry& grid) {
  const double cell_metres = std::min(grid.spacing(0), grid.spacing(1)) * get_metres_per_unit(grid.crs);
  const Extent extent = layer.extent();
  const double size = std::max({extent.side(0), extent.side(1), 1e-9});
  return std::clamp(std::sqrt(0.08 * mean_earth_radius * cell_metres) / get_metres_per_unit(layer.crs),
                    size / 1e5, size / 1e3);
}

/// Shapes can be cut at a seam only in longitude and latitude, so a layer in another projection goes there
/// first.
void unproject_for_seam(Layer& layer, const Geometry& grid) {
  if (is_lon_lat(layer.crs) || is_lon_lat(grid.crs) || Reprojection(layer.crs, grid.crs).changes_nothing())
    return;
  const std::string geographic_crs = get_geographic_crs(grid.crs);
  if (!find_projection_seam(grid, {geographic_crs, grid.crs})) return;
  Reprojection(layer.crs, geographic_crs).apply(layer, compute_max_edge_length(layer, grid));
  for (Feature& feature : layer.features) unwrap_shape(feature.shape, true);
}

}  // namespace

double get_west_longitude(const Geometry& grid) {
  const bool is_centred =
      grid.lower[0] >= -180 - longitude_tolerance && grid.upper[0] <= 180 + longitude_tolerance;
  return is_centred ? -180 : (grid.lower[0] + grid.upper[0]) / 2 - 180;
}

void project_onto_grid(Layer& layer, const Geometry& grid, Clipping clipping) {
  drop_false_lon_lat(layer);
  unproject_for_seam(layer, grid);
  const bool is_source_geographic = is_lon_lat(layer.crs), is_target_geographic = is_lon_lat(grid.crs);
  const Reprojection forward(layer.crs, grid.crs);
  if (is_source_geographic && !grid.crs.empty()) {
    for (Feature& feature : layer.features) unwrap_shape(feature.shape, false);
  }
  if (!forward.changes_nothing()) {
    if (is_source_geographic && !is_target_geographic) cut_for_projection(layer, grid, forward, clipping);
    forward.apply(layer, compute_max_edge_length(layer, grid));
  }
  const bool is_in_degrees =
      !layer.crs.empty() || std::max(-layer.extent().low[0], layer.extent().high[0]) < 361;
  layer.crs = grid.crs;
  if (!is_target_geographic || !is_in_degrees) return;
  const double west = get_west_longitude(grid);
  const Extent window = clipping == Clipping::to_grid ? make_longitude_window(grid.lower[0], grid.upper[0])
                                                      : make_longitude_window(west, west + 360);
  for (Feature& feature : layer.features) {
    if (!forward.changes_nothing()) unwrap_shape(feature.shape, true);
    wrap_shape(feature.shape, window, clipping == Clipping::none);
  }
}

PointProjection::PointProjection(const std::string& crs, const Geometry& grid) : forward_(crs, grid.crs) {
  if (is_lon_lat(grid.crs)) west_ = get_west_longitude(grid);
}

bool PointProjection::apply(std::span<Vertex> points) const {
  const bool are_finite = forward_.apply(points);
  for (Vertex& point : west_ ? points : std::span<Vertex>()) point[0] = wrap_longitude(point[0], *west_);
  return are_finite;
}

Extent compute_lon_lat_extent(Layer layer) {
  drop_false_lon_lat(layer);
  if (layer.crs.empty() || (is_lon_lat(layer.crs) && layer.extent().side(0) <= 180)) return layer.extent();
  Geometry globe = unit_box(2, 360);
  globe.lower = {-180, -90, 0};
  globe.upper = {180, 90, 1};
  globe.crs = lon_lat_crs();
  project_onto_grid(layer, globe, Clipping::none);
  LongitudeCoverage coverage;
  for (const Feature& feature : layer.features) {
    for (const std::vector<Path>& part : feature.shape.parts) {
      const Extent extent = get_part_extent(part);
      coverage.add(extent.low[0], extent.high[0]);
    }
  }
  if (const auto west = coverage.find_better_cut(layer.extent().side(0))) {
    for (Feature& feature : layer.features)
      wrap_shape(feature.shape, make_longitude_window(*west, *west + 360), false);
  }
  return layer.extent();
}

void check_same_crs(const std::string& crs, const Geometry& grid) {
  const Reprojection change(crs, grid.crs);
  Extent box;
  box.add(Vertex{grid.lower[0], grid.lower[1]});
  box.add(Vertex{grid.upper[0], grid.upper[1]});
  const Path lattice = make_lattice(box, 4);
  Path images = lattice;
  static_cast<void>(change.apply(images));  // the corners of a map of the world are off the globe
  const bool is_periodic = !change.changes_nothing() && is_lon_lat(crs) && is_lon_lat(grid.crs);
  int match_count = 0, mismatch_count = 0;
  for (std::size_t index = 0; index < lattice.size(); ++index) {
    const double dx = images[index][0] - lattice[index][0], dy = images[index][1] - lattice[index][1];
    const double cells =
        std::hypot((is_periodic ? std::remainder(dx, 360) : dx) / grid.spacing(0), dy / grid.spacing(1));
    if (std::isfinite(dx)) ++(cells < 0.1 ? match_count : mismatch_count);
  }
  if (match_count > 0 && mismatch_count == 0) return;
  throw InputError("it is in another coordinate system ({}) than the grid ({}); reproject it with gdalwarp",
                   parse_crs(crs).GetName(), parse_crs(grid.crs).GetName());
}

}  // namespace equipart
