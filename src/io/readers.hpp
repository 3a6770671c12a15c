#pragma once

#include "equipart/io/layer.hpp"
#include "equipart/io/raster.hpp"
#include "io/array_file.hpp"

namespace equipart {

// These work on one rank, and throw InputError without the file's name.

/// Also keeps GDAL from taking a name for a URL or a database.
void require_readable(const std::filesystem::path& path);

std::unique_ptr<Raster::Reader> open_gdal_raster(const std::filesystem::path& path,
                                                 const RasterOptions& options);
std::unique_ptr<Raster::Reader> open_cf_raster(std::unique_ptr<ArrayFile> file,
                                               const std::filesystem::path& path,
                                               const RasterOptions& options);
std::unique_ptr<Raster::Reader> open_text_matrix(const std::filesystem::path& path,
                                                 const RasterOptions& options);

/// The name of the first of GDAL's `drivers` that recognises the file. Empty if none does.
std::string identify_raster_format(const std::filesystem::path& path, std::vector<const char*> drivers);

/// 1 for each cell of `box` whose centre lies in one of the polygons.
Block<std::uint8_t> rasterize_polygons(Layer layer, const Geometry& geometry, const Box& box);

/// Cells of side 1 from the origin. `sizes` begins with x.
Geometry unit_cells(const std::vector<std::size_t>& sizes);

}  // namespace equipart
