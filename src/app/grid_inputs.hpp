#pragma once

#include "app/footprint.hpp"
#include "equipart/io/raster.hpp"

namespace equipart {

// What [grid] asks for. These throw InputError, naming the key. Those that take a communicator are
// collective.

bool gives_mask(const Deck& deck);

/// `file` is the raster that gives the cells, or null. The deck may then only agree with it.
Geometry read_geometry(const Deck& deck, const RasterInfo* file);

/// With the corners of `box` where the deck gives none. Without grid.cells the cells are nearly square, and
/// some hundreds along the longest axis.
Geometry read_geometry_around(const Deck& deck, Geometry box);

/// A geometry with the deck's mask, if it fits in memory.
Grid make_grid(const Comm& comm, const Deck& deck, const Geometry& geometry, const std::string& crs,
               const Footprint& bytes);

/// The grid and mask of [grid] alone.
Grid read_grid(const Comm& comm, const Deck& deck, const Footprint& bytes);

}  // namespace equipart
