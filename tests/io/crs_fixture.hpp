#pragma once

#include <cpl_conv.h>
#include <ogr_srs_api.h>

#include "equipart/io/projection.hpp"
#include "support/support.hpp"

namespace equipart::test {

/// Of an EPSG code or a PROJ string.
inline std::string make_wkt(const char* name) {
  OGRSpatialReferenceH crs = OSRNewSpatialReference(nullptr);
  EXPECT_EQ(OSRSetFromUserInput(crs, name), OGRERR_NONE) << name;
  char* text = nullptr;
  const std::array<const char*, 2> options{"FORMAT=WKT2_2019", nullptr};
  OSRExportToWktEx(crs, &text, options.data());
  std::string wkt = text;
  CPLFree(text);
  OSRRelease(crs);
  return wkt;
}

}  // namespace equipart::test
