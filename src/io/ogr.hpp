#pragma once

#include <ogrsf_frmts.h>

#include <filesystem>

#include "equipart/space/shape.hpp"
#include "io/gdal.hpp"

namespace equipart {

/// Throws InputError if it mixes points, lines and polygons, or has a coordinate that is not finite.
Shape shape_of(const OGRGeometry& geometry);
OGRMultiPolygon polygons_of(const Shape& shape);

/// The intersection of lines or polygons with a box. Invalid polygons count by the even-odd rule.
Shape clip_shape(const Shape& shape, const Extent& box);

/// Null if it is not a vector file. With `keeps_source`, GeoJSON features have their text as native data.
GDALDatasetUniquePtr open_vectors(const std::filesystem::path& path, bool keeps_source = false);
/// A table also opens as a layer, without shapes.
std::vector<OGRLayer*> layers_with_shapes(GDALDataset& file);

}  // namespace equipart
