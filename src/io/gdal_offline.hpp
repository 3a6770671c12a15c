#pragma once

#include <string>

namespace equipart {

/// Disables network access in GDAL and PROJ for the whole process. Call it after the drivers are registered.
void disable_gdal_network();

/// The last remote name that GDAL was denied; empty if there is none. The caller may clear it.
std::string& get_blocked_address();

}  // namespace equipart
