#pragma once

#include <filesystem>
#include <string>

#include "equipart/space/grid.hpp"

namespace equipart {

/// Collective. Writes the owned cells of a 2D grid, north-up, in double precision, with NaN as NoData. Each
/// rank writes its own. `crs` is WKT, or empty. Throws OutputError on every rank.
/// Returns whether it also wrote PATH.aux.xml, which holds a system that the keys of a GeoTIFF cannot
/// express.
bool write_geotiff(const std::filesystem::path& path, const Grid& grid, const std::string& crs,
                   const Block<double>& values);

}  // namespace equipart
