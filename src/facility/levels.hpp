#pragma once

#include "facility/cells.hpp"
#include "facility/cloud.hpp"

namespace equipart::facility {

/// The demand and ever coarser copies of it, with the seeds that the theory gives. All is collective, and
/// throws InputError if there are more new facilities than populated places.
struct Levels {
  Levels(const Grid& grid, const Surface& surface, const Demand& demand, const Options& options);
  /// Where facilities have many cells each, the cells stay in the grid, and the copies start from blocks of
  /// them.
  Levels(const Grid& grid, const Surface& surface, const Field& density, const Options& options);

  std::vector<std::unique_ptr<const Tiles>> tiles;
  double total_weight = 0;
  double weight_unit = 1;    ///< the weight given that counts as 1 here
  std::vector<Place> seeds;  ///< for the existing facilities too, as far as there are points

 private:
  void add_copies(const Comm& comm, const Surface& surface, Columns points, const Options& options);
};

}  // namespace equipart::facility
