#include <gdal_alg.h>

#include "equipart/io/grid_projection.hpp"
#include "equipart/runtime/error.hpp"
#include "io/ogr.hpp"
#include "io/readers.hpp"

namespace equipart {

Block<std::uint8_t> rasterize_polygons(Layer layer, const Geometry& geometry, const Box& box) {
  if (geometry.dimension != 2) throw InputError("polygons can mask only a grid of 2 dimensions");
  for (std::size_t index = 0; index < layer.features.size(); ++index) {
    if (const Shape::Kind kind = layer.features[index].shape.kind; kind != Shape::Kind::polygons)
      throw InputError("{} is a {}, not a polygon", layer.describe(index),
                       kind == Shape::Kind::points ? "point" : "line");
  }
  project_onto_grid(layer, geometry, Clipping::to_grid);

  const GDALDatasetUniquePtr canvas(GetGDALDriverManager()->GetDriverByName("MEM")->Create(
      "", box[0].size(), box[1].size(), 1, GDT_Byte, nullptr));
  std::array affine{geometry.corner(0, box[0].begin),
                    geometry.spacing(0),
                    0.0,
                    geometry.corner(1, box[1].begin),
                    0.0,
                    geometry.spacing(1)};
  canvas->SetGeoTransform(affine.data());

  // Each part is its own geometry, so that the overlap of two parts is inside.
  std::vector<OGRMultiPolygon> shapes;
  shapes.reserve(layer.features.size());
  std::vector<OGRGeometryH> parts;
  for (Feature& feature : layer.features) {
    for (OGRPolygon* part : shapes.emplace_back(polygons_of(std::exchange(feature.shape, {}))))
      parts.push_back(OGRGeometry::ToHandle(part));
  }
  int band = 1;
  std::vector<double> inside(parts.size(), 1);
  Block<std::uint8_t> covered(box);
  if (GDALRasterizeGeometries(GDALDataset::ToHandle(canvas.get()), 1, &band, static_cast<int>(parts.size()),
                              parts.data(), nullptr, nullptr, inside.data(), nullptr, nullptr,
                              nullptr) != CE_None ||
      canvas->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, box[0].size(), box[1].size(), covered.data(),
                                         box[0].size(), box[1].size(), GDT_Byte, 0, 0, nullptr) != CE_None) {
    throw InputError("its polygons cannot be rasterized: {}", gdal_error());
  }
  return covered;
}

}  // namespace equipart
