#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> problem_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "grid.cells", .type = integers,
     .help = "Cells along x, y and z: 1 to 3 entries. Taken from the file when the density is one, and chosen for events if absent."},
    {.name = "grid.lower", .type = numbers, .help = "The lower corner of the box. Zeros if absent.", .unit = "length"},
    {.name = "grid.upper", .type = numbers,
     .help = "The upper corner. Ones if absent; a matrix without coordinates gets cells of side 1.", .unit = "length"},
    {.name = "grid.mask", .type = formula, .help = "A condition in x, y and z. Cells whose centres fail it are outside.",
     .rival = "grid.mask_file"},
    {.name = "grid.mask_file", .type = path,
     .help = "Polygons, or a raster on the same cells in which 0 and NoData are outside.", .rival = "grid.mask"},
    {.name = "grid.mask_dataset", .type = text, .help = "The mask's layer, HDF5 dataset or netCDF variable, if its file has several and none is named mask."},

    {.name = "density.formula", .type = formula,
     .help = "Where events happen, as a formula in x, y, z and t. It is scaled to integrate to 1 at each time.", .rival = "density.file"},
    {.name = "density.file", .type = path,
     .help = "The same from a GDAL raster, netCDF, HDF5 or a text matrix (.txt, .dat, .csv, .tsv).", .rival = "density.points"},
    {.name = "density.points", .type = path, .help = "The same from a table of events, smoothed as [estimate] says.", .rival = "density.formula"},
    {.name = "density.columns", .type = names, .help = "The events' columns of coordinates. If absent: x, y and z, or lon and lat."},
    {.name = "density.weight", .type = text, .help = "Their column of weights, or none. If absent: weight, if there is one."},
    {.name = "density.time_column", .type = text, .help = "Their column of times or dates, or none. If absent: t, date or time, where times are needed."},
    {.name = "density.period", .type = numbers, .help = "Keeps only the events from the first time up to the second. Both may be dates, which count in years.", .unit = "time"},
    {.name = "density.kind", .type = choice,
     .help = "Whether the file holds amounts for each cell or for each unit of area. Required where cell areas differ, "
             "as in longitude and latitude.", .choices = {"count", "density"}},
    {.name = "density.nodata", .type = choice,
     .help = "What NoData means. It is outside if absent, but must be given when the file's NoData value is 0.",
     .choices = {"outside", "zero"}},
    {.name = "density.dataset", .type = text, .help = "The HDF5 dataset or the netCDF variable. If absent: density, or the only one that holds data."},
    {.name = "density.band", .type = integer, .help = "The raster's band, from 1. Required if it has several that are not a time series."},
    {.name = "density.time", .type = number,
     .help = "Which time of a formula in t or of a time series is meant, as a number or a date. For evolve, the one at which it starts.", .fallback = "0",
     .unit = "time"},
    {.name = "density.first_row", .type = choice,
     .help = "Where the first line of every text matrix lies: at the highest y, as on a map, or the lowest.",
     .fallback = "top", .choices = {"top", "bottom"}},
    {.name = "density.header", .type = boolean,
     .help = "Whether the first row of every text matrix labels its columns. Required if that row counts 0, 1, 2, ... above whole numbers."},

    {.name = "model.loss", .type = formula, .help = "The loss L at an event, as a formula in S, x, y and z.",
     .rival = "model.benefit"},
    {.name = "model.benefit", .type = formula, .help = "A benefit to maximise instead. The loss is its negative.",
     .rival = "model.loss"},
    {.name = "model.constraints", .type = formulas,
     .help = "Budgets, each of the form integral(FORMULA) = NUMBER, with =, <= or >=.", .fallback = "[]"},
    {.name = "model.lower", .type = profile, .help = "The least S; -inf for no limit.", .fallback = "0", .unit = "S"},
    {.name = "model.upper", .type = profile, .help = "The greatest S.", .fallback = "inf", .unit = "S"},
    {.name = "model.fixed_region", .type = profile, .help = "Where this is not 0, S is held at model.fixed_value."},
    {.name = "model.fixed_value", .type = profile, .help = "The S that is held there. It counts in the budgets.", .unit = "S"},
    {.name = "model.gap", .type = number,
     .help = "For a model that is not convex: the largest duality gap, relative to the cost, that counts as solved.",
     .fallback = "1e-6"},
  };
  // clang-format on
}

}  // namespace equipart
