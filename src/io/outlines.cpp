#include "equipart/io/outlines.hpp"

#include <gdal_alg.h>

#include <cmath>

#include "equipart/runtime/memory.hpp"
#include "io/ogr.hpp"

namespace equipart {
namespace {

/// Cells of one row with one label, which counts from 1.
struct Stretch {
  Range i;
  int j, label;
};

std::vector<Stretch> stretches_of(const Block<double>& labels) {
  std::vector<Stretch> stretches;
  const Range columns = labels.box()[0];
  for_each_row(labels.box(), [&](int j, int /*k*/) {
    for (int begin = columns.begin, end = begin; begin < columns.end; begin = end) {
      const double label = *labels.at(end++, j);
      while (end < columns.end && *labels.at(end, j) == label) ++end;
      if (!std::isnan(label)) stretches.push_back({{begin, end}, j, static_cast<int>(label) + 1});
    }
  });
  return stretches;
}

std::vector<Shape> traced(const Geometry& box, const std::vector<Stretch>& stretches, std::size_t count) {
  start_gdal();
  const auto driver = [](const char* name) { return GetGDALDriverManager()->GetDriverByName(name); };
  const GDALDatasetUniquePtr raster(
      driver("MEM")->Create("", box.cells[0], box.cells[1], 1, GDT_Int32, nullptr)),
      vectors(driver("Memory")->Create("", 0, 0, 0, GDT_Unknown, nullptr));
  if (!raster || !vectors) throw OutputError("outlines cannot be traced: {}", gdal_error());
  std::array affine{box.lower[0], box.spacing(0), 0.0, box.lower[1], 0.0, box.spacing(1)};
  raster->SetGeoTransform(affine.data());
  GDALRasterBand* band = raster->GetRasterBand(1);
  bool is_done = true;
  for (auto [i, j, label] : stretches)
    is_done &= band->RasterIO(GF_Write, i.begin, j, i.size(), 1, &label, 1, 1, GDT_Int32, 0, 0) == CE_None;

  OGRLayer* layer = vectors->CreateLayer("outlines", nullptr, wkbPolygon);
  OGRFieldDefn field("label", OFTInteger);
  if (!is_done || layer->CreateField(&field) != OGRERR_NONE ||
      GDALPolygonize(band, band, OGRLayer::ToHandle(layer), 0, nullptr, nullptr, nullptr) != CE_None)
    throw OutputError("outlines cannot be traced: {}", gdal_error());
  std::vector<Shape> shapes(count, {.is_multiple = true});
  for (const auto& piece : *layer)
    shapes[piece->GetFieldAsInteger(0) - 1].parts.push_back(
        std::move(shape_of(*piece->GetGeometryRef()).parts[0]));
  std::ranges::for_each(shapes, orient);
  return shapes;
}

}  // namespace

std::vector<Shape> outlines_of(const Grid& grid, const Block<double>& labels, std::size_t count) {
  const Comm& comm = grid.comm();
  require_memory(comm, comm.is_root() ? 4 * grid.geometry().cell_count() : 0, "tracing the outlines");
  const std::vector<Stretch> stretches = comm.gather(stretches_of(labels));
  std::vector<Shape> shapes;
  comm.on_root([&] { shapes = traced(grid.geometry(), stretches, count); });
  return shapes;
}

}  // namespace equipart
