#include <cmath>
#include <numbers>

#include "equipart/runtime/error.hpp"
#include "io/gdal.hpp"

namespace equipart {
namespace {

/// The area in m^2, for each radian of longitude, between the equator and a latitude on the ellipsoid.
double zone_area(const OGRSpatialReference& crs, double latitude) {
  const double a = crs.GetSemiMajor(), b = crs.GetSemiMinor(), sine = std::sin(latitude);
  const double e = std::sqrt(std::max(1 - b * b / (a * a), 0.0));
  return e < 1e-8 ? a * a * sine : b * b / 2 * (sine / (1 - e * e * sine * sine) + std::atanh(e * sine) / e);
}

bool has_row_areas(const OGRSpatialReference& system) {
  return system.IsGeographic() != 0 || get_projection_name(system).starts_with("Mercator");
}

std::vector<double> compute_row_areas(const Geometry& geometry, const OGRSpatialReference& system) {
  // The corners up the grid's left edge, and then one cell to the right.
  const int rows = geometry.cells[1];
  std::vector<double> x(rows + 2, geometry.lower[0]), y(rows + 2, geometry.lower[1]);
  for (int j = 0; j <= rows; ++j) y[j] = geometry.corner(1, j);
  x.back() += geometry.spacing(0);
  const std::unique_ptr<OGRSpatialReference> angles(system.CloneGeogCS());
  const double radians = angles->GetAngularUnits();
  if (system.IsGeographic() == 0) {
    angles->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    const std::unique_ptr<OGRCoordinateTransformation> inverse(
        OGRCreateCoordinateTransformation(&system, angles.get()));
    if (!inverse || inverse->Transform(rows + 2, x.data(), y.data()) == 0) {
      throw InputError("its cells cannot be placed on the globe: {}", gdal_error());
    }
    x.back() = x[0] + std::abs(std::remainder(x.back() - x[0], 2 * std::numbers::pi / radians));
  }

  constexpr double pole = std::numbers::pi / 2;
  const auto area_below = [&](int j) { return zone_area(system, std::clamp(y[j] * radians, -pole, pole)); };
  std::vector<double> areas(rows);
  for (int j = 0; j < rows; ++j) {
    areas[j] = (area_below(j + 1) - area_below(j)) * (x.back() - x[0]) * radians / 1e6 * geometry.spacing(2);
    if (!(areas[j] > 0))
      throw InputError("it claims longitude and latitude, but has a row at y = {}", geometry.centre(1, j));
  }
  return areas;
}

/// The ratio of area on the ellipsoid to area in the plane of a projection.
class AreaScaleSampler {
 public:
  AreaScaleSampler(const OGRSpatialReference& system, const std::string& geographic_crs,
                   const std::string& crs)
      : inverse_(crs, geographic_crs),
        forward_(geographic_crs, crs),
        radians_(system.GetAngularUnits()),
        semi_major_(system.GetSemiMajor()),
        squared_eccentricity_(system.GetSquaredEccentricity()),
        step_(step_in_metres / system.GetLinearUnits()) {}

  /// By central differences of the inverse projection. NaN at a point that is off the globe.
  std::vector<double> sample(const Path& points) const {
    Path stencils;
    for (const auto& [x, y] : points)
      stencils.insert(stencils.end(), {{x - step_, y}, {x + step_, y}, {x, y - step_}, {x, y + step_}});
    static_cast<void>(inverse_.apply(stencils));
    // Some inverses wrap around past the outline of the globe, and do not fail.
    Path round_trips(points.size());
    for (std::size_t index = 0; index < points.size(); ++index) round_trips[index] = stencils[4 * index];
    static_cast<void>(forward_.apply(round_trips));

    std::vector<double> scales(points.size(), NAN);
    for (std::size_t index = 0; index < points.size(); ++index) {
      if (!(std::hypot(round_trips[index][0] - points[index][0], round_trips[index][1] - points[index][1]) <
            10 * step_))
        continue;
      const auto u = compute_chord(stencils[4 * index], stencils[4 * index + 1]),
                 v = compute_chord(stencils[4 * index + 2], stencils[4 * index + 3]);
      const double area =
          std::hypot(u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]);
      if (std::isnormal(area)) scales[index] = area / (4 * step_in_metres * step_in_metres);
    }
    return scales;
  }

 private:
  static constexpr double step_in_metres = 1000;

  std::array<double, 3> to_geocentric(const Vertex& angles) const {
    const double longitude = angles[0] * radians_, sine = std::sin(angles[1] * radians_);
    const double normal = semi_major_ / std::sqrt(1 - squared_eccentricity_ * sine * sine),
                 ring = normal * std::cos(angles[1] * radians_);
    return {ring * std::cos(longitude), ring * std::sin(longitude),
            normal * (1 - squared_eccentricity_) * sine};
  }
  std::array<double, 3> compute_chord(const Vertex& from, const Vertex& to) const {
    const auto a = to_geocentric(from), b = to_geocentric(to);
    return {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
  }

  Reprojection inverse_, forward_;
  double radians_, semi_major_, squared_eccentricity_, step_;
};

/// Each node gets the mean scale over a cell around it: by the 2 x 2 Gauss rule, or else at its centre.
AreaScales sample_area_scales(const AreaScaleSampler& sampler, const Geometry& geometry, int max_nodes,
                              bool uses_gauss_rule) {
  AreaScales scales{{std::min(geometry.cells[0], max_nodes), std::min(geometry.cells[1], max_nodes)}};
  const auto locate = [&](int axis, int node, double offset) {
    const double cell = node * (geometry.cells[axis] - 1.0) / std::max(scales.node_counts[axis] - 1, 1);
    return geometry.lower[axis] + (cell + 0.5 + offset) * geometry.spacing(axis);
  };
  constexpr double gauss = std::numbers::inv_sqrt3 / 2;
  const Path offsets =
      uses_gauss_rule ? Path{{-gauss, -gauss}, {gauss, -gauss}, {-gauss, gauss}, {gauss, gauss}} : Path(1);
  Path points;
  for (int j = 0; j < scales.node_counts[1]; ++j) {
    for (int i = 0; i < scales.node_counts[0]; ++i) {
      for (const auto& [dx, dy] : offsets) points.push_back({locate(0, i, dx), locate(1, j, dy)});
    }
  }
  const std::vector<double> samples = sampler.sample(points);
  for (std::size_t first = 0; first < samples.size(); first += offsets.size()) {
    double sum = 0, count = 0;
    for (const double sample : std::span(samples).subspan(first, offsets.size())) {
      if (!std::isnan(sample)) sum += sample, ++count;
    }
    scales.values.push_back(sum / count);
  }
  return scales;
}

/// Gives each node off the globe the value of a nearest node on it, by breadth-first search.
void extrapolate_area_scales(AreaScales& scales) {
  const auto [columns, rows] = scales.node_counts;
  std::vector<int> queue;
  for (int node = 0; node < columns * rows; ++node) {
    if (!std::isnan(scales.values[node])) queue.push_back(node);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int node = queue[next], i = node % columns, j = node / columns;
    for (const int neighbour : {i > 0 ? node - 1 : node, i + 1 < columns ? node + 1 : node,
                                j > 0 ? node - columns : node, j + 1 < rows ? node + columns : node}) {
      if (std::isnan(scales.values[neighbour]))
        scales.values[queue.emplace_back(neighbour)] = scales.values[node];
    }
  }
}

AreaScales compute_area_scales(const Geometry& geometry, const OGRSpatialReference& system,
                               const std::string& crs) {
  constexpr double max_distortion = 0.01;
  const std::string projection = get_projection_name(system);
  if (system.IsProjected() == 0 || projection.contains("Equal") || projection == "Mollweide") return {};
  const AreaScaleSampler sampler(system, get_geographic_crs(crs), crs);
  if (std::ranges::none_of(sample_area_scales(sampler, geometry, 17, false).values,
                           [](double scale) { return std::abs(scale - 1) > max_distortion; }))
    return {};
  AreaScales scales =
      sample_area_scales(sampler, geometry, 129, std::min(geometry.cells[0], geometry.cells[1]) <= 64);
  extrapolate_area_scales(scales);
  return std::isnan(scales.values[0]) ? AreaScales{} : scales;
}

}  // namespace

std::vector<double> true_row_areas(const Geometry& geometry, const std::string& crs) {
  if (crs.empty() || geometry.dimension < 2) return {};
  const OGRSpatialReference system = parse_crs(crs);
  return has_row_areas(system) ? compute_row_areas(geometry, system) : std::vector<double>{};
}

void set_true_areas(Geometry& geometry) {
  if (geometry.crs.empty() || geometry.dimension < 2) return;
  const OGRSpatialReference system = parse_crs(geometry.crs);
  if (has_row_areas(system)) {
    geometry.row_areas = compute_row_areas(geometry, system);
  } else {
    geometry.area_scales = compute_area_scales(geometry, system, geometry.crs);
  }
}

}  // namespace equipart
