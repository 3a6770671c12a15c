#pragma once

#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <string>

#include "equipart/io/projection.hpp"

namespace equipart {

/// Registers GDAL's drivers, disables its network access, and keeps its messages for gdal_error().
void start_gdal();

/// GDAL's last message.
std::string gdal_error();

/// With x as longitude or easting. Throws InputError.
OGRSpatialReference parse_crs(const std::string& wkt);

/// Empty for none, and for a local plane.
std::string wkt_of(const OGRSpatialReference* crs);

/// As in WKT 1, such as "Transverse_Mercator". Empty if it is not projected.
std::string get_projection_name(const OGRSpatialReference& crs);

/// Longitude and latitude on the datum of `crs`.
std::string get_geographic_crs(const std::string& crs);

/// Whether it is longitude and latitude on WGS 84.
bool is_wgs84(const std::string& wkt);

}  // namespace equipart
