#include "io/ogr.hpp"

#include <cmath>

#include "equipart/io/layer.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr double max_arc_degrees = 0.5;  // a chord then departs from its arc by 1e-5 of the radius

Vertex finite(double x, double y) {
  if (!std::isfinite(x + y)) throw InputError("it has a vertex at {}, {}", x, y);
  return {x, y};
}

Path path_of(const OGRSimpleCurve& curve) {
  Path path(curve.getNumPoints());
  for (int n = 0; n < curve.getNumPoints(); ++n) path[n] = finite(curve.getX(n), curve.getY(n));
  return path;
}

/// Calls visit(part) for each point, line and polygon.
template <class Visit>
void for_each_part(const OGRGeometry& geometry, const Visit& visit) {
  if (OGR_GT_IsSubClassOf(geometry.getGeometryType(), wkbGeometryCollection) != 0) {
    for (const OGRGeometry* member : *geometry.toGeometryCollection()) for_each_part(*member, visit);
  } else if (geometry.IsEmpty() == 0) {
    visit(*(geometry.hasCurveGeometry() != 0
                ? OGRGeometryUniquePtr(geometry.getLinearGeometry(max_arc_degrees))
                : OGRGeometryUniquePtr(geometry.clone())));
  }
}

std::vector<Path> paths_of(const OGRGeometry& part) {
  switch (wkbFlatten(part.getGeometryType())) {
    case wkbPoint: return {{finite(part.toPoint()->getX(), part.toPoint()->getY())}};
    case wkbLineString: return {path_of(*part.toLineString())};
    case wkbPolygon:
    case wkbTriangle: break;
    default: throw InputError("it is a {}, which is not supported", part.getGeometryName());
  }
  std::vector<Path> rings;
  for (const OGRLinearRing* given : *part.toPolygon()) {
    if (given->IsEmpty() != 0) continue;
    Path& ring = rings.emplace_back(path_of(*given));
    if (ring.front() != ring.back()) ring.push_back(ring.front());
  }
  return rings;
}

}  // namespace

Shape shape_of(const OGRGeometry& geometry) {
  Shape shape{.is_multiple = OGR_GT_IsSubClassOf(geometry.getGeometryType(), wkbGeometryCollection) != 0};
  for_each_part(geometry, [&](const OGRGeometry& part) {
    const auto kind = static_cast<Shape::Kind>(part.getDimension());
    if (!shape.parts.empty() && kind != shape.kind)
      throw InputError("it mixes points, lines or polygons; split it");
    shape.kind = kind;
    shape.parts.push_back(paths_of(part));
  });
  return shape;
}

OGRMultiPolygon polygons_of(const Shape& shape) {
  OGRMultiPolygon polygons;
  for (const std::vector<Path>& rings : shape.parts) {
    OGRPolygon polygon;
    for (const Path& path : rings) {
      OGRLinearRing ring;
      ring.setPoints(static_cast<int>(path.size()), reinterpret_cast<const OGRRawPoint*>(path.data()));
      polygon.addRing(&ring);
    }
    polygons.addGeometry(&polygon);
  }
  return polygons;
}

Shape clip_shape(const Shape& shape, const Extent& box) {
  const auto [west, south] = box.low;
  const auto [east, north] = box.high;
  const OGRMultiPolygon window =
      polygons_of({.parts = {{{{west, south}, {east, south}, {east, north}, {west, north}, {west, south}}}}});
  OGRMultiLineString lines;
  for (const std::vector<Path>& part :
       shape.kind == Shape::Kind::lines ? std::span(shape.parts) : std::span(shape.parts).first(0)) {
    OGRLineString line;
    line.setPoints(static_cast<int>(part[0].size()), reinterpret_cast<const OGRRawPoint*>(part[0].data()));
    lines.addGeometry(&line);
  }
  const OGRGeometryUniquePtr valid(shape.kind == Shape::Kind::lines ? lines.clone()
                                                                    : polygons_of(shape).MakeValid());
  if (!valid) throw InputError("a polygon cannot be cut at a meridian: {}", gdal_error());
  Shape clipped{shape.kind};
  const auto dimension = static_cast<int>(shape.kind);
  for_each_part(*valid, [&](const OGRGeometry& part) {
    const OGRGeometryUniquePtr inside(part.Intersection(&window));
    if (!inside) throw InputError("a shape cannot be cut at a meridian: {}", gdal_error());
    for_each_part(*inside, [&](const OGRGeometry& piece) {
      if (piece.getDimension() == dimension) clipped.parts.push_back(paths_of(piece));
    });
  });
  return clipped;
}

GDALDatasetUniquePtr open_vectors(const std::filesystem::path& path, bool keeps_source) {
  start_gdal();
  // Without the first option, GeoJSON's dates would be respelled.
  const std::array<const char*, 3> options{"@DATE_AS_STRING=YES", keeps_source ? "@NATIVE_DATA=YES" : nullptr,
                                           nullptr};
  return GDALDatasetUniquePtr(
      GDALDataset::Open(std::filesystem::absolute(path).c_str(), GDAL_OF_VECTOR, nullptr, options.data()));
}

std::vector<OGRLayer*> layers_with_shapes(GDALDataset& file) {
  std::vector<OGRLayer*> layers;
  for (OGRLayer* layer : file.GetLayers()) {
    if (layer->GetGeomType() != wkbNone) layers.push_back(layer);
  }
  return layers;
}

std::string flaw_in(const Shape& polygons) {
  start_gdal();
  if (!OGRGeometryFactory::haveGEOS())
    throw InputError("polygons cannot be checked, as this GDAL was built without GEOS");
  if (polygons_of(polygons).IsValid() != 0) return "";
  return gdal_error().empty() ? "it is not valid" : gdal_error();
}

Shape mended(const Shape& polygons) {
  // Each part is mended alone, since mending the whole would make a hole of what two parts share.
  OGRMultiPolygon parts;
  for (const OGRPolygon* given : polygons_of(polygons)) {
    const OGRGeometryUniquePtr valid(given->MakeValid());
    if (!valid) continue;
    for_each_part(*valid, [&](const OGRGeometry& part) {
      if (part.getDimension() == 2) parts.addGeometry(&part);
    });
  }
  const OGRGeometryUniquePtr joined(parts.IsEmpty() == 0 ? parts.UnionCascaded() : nullptr);
  Shape shape = joined ? shape_of(*joined) : Shape{};
  shape.is_multiple |= polygons.is_multiple;
  return shape;
}

}  // namespace equipart
