#pragma once

#include "app/deck.hpp"
#include "equipart/io/raster.hpp"
#include "equipart/transform/warp.hpp"

namespace equipart {

struct SavedMap {
  Warp warp;
  std::string crs;  ///< as WKT; empty if unknown
};

/// Collective. The map of an earlier `transform`, as [warp] asks for it. Throws InputError.
SavedMap read_saved_map(const Comm& comm, const Deck& deck);

/// Collective. Its grid and coordinate system, without reading its values. Throws InputError.
RasterInfo read_saved_map_info(const Comm& comm, const Deck& deck);

}  // namespace equipart
