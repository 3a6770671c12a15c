#include "io/gdal_offline.hpp"

#include <cpl_http.h>
#include <gdal_priv.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <array>

namespace equipart {
namespace {

constexpr const char* offline_message = "network access is disabled";

CPLHTTPResult* deny_http_request(const char* url, CSLConstList /*options*/, GDALProgressFunc /*progress*/,
                                 void* /*progress_data*/, CPLHTTPFetchWriteFunc /*write*/,
                                 void* /*write_data*/, void* /*user_data*/) {
  get_blocked_address() = url;
  auto* result = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
  result->nStatus = 1;
  result->pszErrBuf = CPLStrdup(offline_message);
  return result;
}

/// Replaces every virtual file system that is not known to be local by one in which no file exists.
void replace_remote_file_systems() {
  constexpr std::array<std::string_view, 11> local{"/vsimem",    "/vsizip",     "/vsigzip",  "/vsitar",
                                                   "/vsi7z",     "/vsirar",     "/vsistd",   "/vsicrypt",
                                                   "/vsisparse", "/vsisubfile", "/vsicached"};
  VSIFilesystemPluginCallbacksStruct* callbacks = VSIAllocFilesystemPluginCallbacksStruct();
  callbacks->stat = [](void* /*data*/, const char* name, VSIStatBufL* /*status*/, int /*flags*/) {
    get_blocked_address() = name;
    return -1;
  };
  callbacks->open = [](void* /*data*/, const char* name, const char* /*access*/) -> void* {
    get_blocked_address() = name;
    return nullptr;
  };
  // The handlers keep pointers to their prefixes. GDAL's list omits the second spelling of /vsicurl.
  static CPLStringList prefixes(VSIGetFileSystemsPrefixes());
  prefixes.AddString("/vsicurl?");
  for (int index = 0; index < prefixes.size(); ++index) {
    const std::string_view prefix = prefixes[index];
    if (std::ranges::none_of(local, [&](std::string_view name) { return prefix.starts_with(name); }))
      VSIInstallPluginHandler(prefixes[index], callbacks);
  }
  VSIFreeFilesystemPluginCallbacksStruct(callbacks);
}

/// Whether it is a client of a service or a database, which may open sockets without CPLHTTPFetch.
bool is_network_driver(GDALDriver& driver) {
  constexpr std::array<std::string_view, 7> clients{"WMS",           "WCS",      "OGCAPI", "HTTP",
                                                    "PostGISRaster", "OGR_OGDI", "NAS"};
  const char* prefix = driver.GetMetadataItem(GDAL_DMD_CONNECTION_PREFIX);
  const std::string_view name = driver.GetDescription();
  return std::ranges::contains(clients, name) || (prefix != nullptr && name != "netCDF" && name != "HDF5");
}

/// A file may name a source such as NETCDF:"http://...", which the format's own library would fetch. GDAL
/// tries its drivers in order and stops at the first error, so the first driver rejects all URLs.
void filter_drivers() {
  auto* guard = new GDALDriver;
  guard->SetDescription("EquipartOffline");
  guard->SetMetadataItem(GDAL_DCAP_RASTER, "YES");
  guard->SetMetadataItem(GDAL_DCAP_VECTOR, "YES");
  guard->pfnIdentify = [](GDALOpenInfo* file) {
    return std::string_view(file->pszFilename).contains("://") ? 1 : 0;
  };
  guard->pfnOpen = [](GDALOpenInfo* file) -> GDALDataset* {
    if (!std::string_view(file->pszFilename).contains("://")) return nullptr;
    get_blocked_address() = file->pszFilename;
    CPLError(CE_Failure, CPLE_OpenFailed, "%s", offline_message);
    return nullptr;
  };
  GDALDriverManager& manager = *GetGDALDriverManager();
  std::vector<GDALDriver*> drivers{guard};
  while (manager.GetDriverCount() > 0) manager.DeregisterDriver(drivers.emplace_back(manager.GetDriver(0)));
  for (GDALDriver* driver : drivers) {
    if (is_network_driver(*driver)) {
      GDALDestroyDriver(driver);
    } else {
      manager.RegisterDriver(driver);
    }
  }
}

}  // namespace

std::string& get_blocked_address() {
  thread_local std::string address;
  return address;
}

void disable_gdal_network() {
  CPLHTTPSetFetchCallback(deny_http_request, nullptr);
  replace_remote_file_systems();
  filter_drivers();
  OSRSetPROJEnableNetwork(0);
  CPLSetConfigOption("SPATIALITE_LOAD", "NO");  // its SQL functions can download XML schemas
}

}  // namespace equipart
