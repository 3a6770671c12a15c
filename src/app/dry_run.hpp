#pragma once

#include "app/landscape.hpp"
#include "app/run.hpp"

namespace equipart {

/// Collective. The resolved deck and, as comments, the memory and the disk of a run on so many ranks. Throws
/// InputError.
std::string describe_dry_run(const Run& run, int ranks);

/// For fields on a grid, with a GeoTIFF for each that the command names. Cells outside a mask count in full.
ResourceEstimate estimate_grid_resources(const Run& run, int rank_count, const Outline& outline,
                                         const Footprint& bytes);

/// Collective. The same on the grid of [grid] and [density]. It also parses the model, if the run needs one.
ResourceEstimate estimate_density_resources(const Run& run, int rank_count, FootprintOf footprint,
                                            double duration = 0);

/// Collective. An upper bound on the rows of the table that `key` names, and the number of its columns.
std::array<double, 2> count_rows_and_columns(const Run& run, std::string_view key);

/// Returns the resolved deck. Throws InputError if a file is missing, or the model cannot be parsed. It opens
/// no file, and on MPI_COMM_SELF it needs neither MPI nor PETSc.
std::string check_deck(const Run& run);

}  // namespace equipart
