#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> map_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "transform.floor", .type = number,
     .help = "Raises the density to this share of its mean. If absent: none, unless some cell is under 1e-9 of the mean, "
             "and then 1e-3."},
    {.name = "transform.outside", .type = choice,
     .help = "Cells outside the mask take the mean density; or nothing flows through its edge, and each piece evens out on its own.",
     .fallback = "sea", .choices = {"sea", "wall"}},
    {.name = "transform.times", .type = numbers, .help = "When to write the diffusing density, ascending.", .unit = "length^2"},
    {.name = "transform.tolerance", .type = number, .help = "Refines the map until its cell_error is this small, and no cell is folded."},

    {.name = "warp.map", .type = path, .help = "The result.h5 of a transform, or its folder."},
    {.name = "warp.input", .type = path, .help = "A table of points (.csv, .tsv, .txt), a vector file in any format of OGR, or a raster."},
    {.name = "warp.inverse", .type = boolean, .help = "Whether to go back, from the new places to the old.", .fallback = "false"},
    {.name = "warp.share", .type = number, .help = "How far along its way each point goes, from 0 to 1. A sweep over it gives the frames of an animation.",
     .fallback = "1"},
    {.name = "warp.graticule", .type = number, .help = "Also carries a net of lines this far apart: in degrees if the map has a coordinate system, and else in its own unit."},
    {.name = "warp.columns", .type = names, .help = "A table's columns of coordinates. If absent: x, y and z, or lon and lat."},
    {.name = "warp.layer", .type = text, .help = "The layer of a vector file, or the dataset of a raster, if it has several."},
    {.name = "warp.band", .type = integer, .help = "The raster's band, from 1. Required if it has several."},

    {.name = "cartogram.map", .type = path, .help = "Polygons, in any format of OGR. Longitude and latitude are projected to an equal-area plane."},
    {.name = "cartogram.layer", .type = text, .help = "The map's layer. Required if it has several."},
    {.name = "cartogram.values", .type = path, .help = "A table with a row for each region. If absent, cartogram.column is a property of the map."},
    {.name = "cartogram.key", .type = text, .help = "The property or column that names the regions. If absent: the column that matches a property of the map."},
    {.name = "cartogram.column", .type = text, .help = "The column or property of the values. Required unless the table has just one of numbers, besides the key."},
    {.name = "cartogram.tolerance", .type = number, .help = "The largest relative error of a region's area.", .fallback = "0.01"},
  };
  // clang-format on
}

}  // namespace equipart
