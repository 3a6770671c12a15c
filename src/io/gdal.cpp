#include "io/gdal.hpp"

#include "equipart/runtime/error.hpp"
#include "io/gdal_offline.hpp"

namespace equipart {

void start_gdal() {
  [[maybe_unused]] static const bool started = [] {
    CPLSetErrorHandler(CPLQuietErrorHandler);
    // Each block is read or written once, and the default of 5% of the memory would be taken by every rank.
    if (CPLGetConfigOption("GDAL_CACHEMAX", nullptr) == nullptr) GDALSetCacheMax64(GIntBig{128} << 20);
    GDALAllRegister();
    disable_gdal_network();
    return true;
  }();
  CPLErrorReset();
  get_blocked_address().clear();
}

std::string gdal_error() {
  if (get_blocked_address().empty()) return CPLGetLastErrorMsg();
  return fmt::format("it refers to {:.200}, but input files may not use the network", get_blocked_address());
}

OGRSpatialReference parse_crs(const std::string& wkt) {
  start_gdal();
  OGRSpatialReference crs;
  if (crs.importFromWkt(wkt.c_str()) != OGRERR_NONE)
    throw InputError("its coordinate system cannot be read: {}", gdal_error());
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

std::string wkt_of(const OGRSpatialReference* crs) {
  char* text = nullptr;
  const std::array<const char*, 2> options{"FORMAT=WKT2_2019", nullptr};
  if (crs != nullptr && crs->IsLocal() == 0) crs->exportToWkt(&text, options.data());
  const std::unique_ptr<char, decltype(&VSIFree)> owner(text, VSIFree);
  return text != nullptr ? text : "";
}

bool is_wgs84(const std::string& wkt) {
  return wkt.starts_with("GEOG") && wkt.find("[\"WGS 84") == wkt.find('[');
}

std::string get_projection_name(const OGRSpatialReference& crs) {
  const char* name = crs.GetAttrValue("PROJECTION");
  return name != nullptr ? name : "";
}

std::string get_geographic_crs(const std::string& crs) {
  const std::unique_ptr<OGRSpatialReference> geographic(parse_crs(crs).CloneGeogCS());
  return wkt_of(geographic.get());
}

}  // namespace equipart
