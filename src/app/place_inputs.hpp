#pragma once

#include "app/landscape.hpp"
#include "app/run.hpp"
#include "equipart/facility/placement.hpp"

namespace equipart {

/// What a deck asks `place` for. Every method is collective, and throws InputError.
struct PlaceInputs {
  PlaceInputs(const Comm& comm, const Deck& deck, FootprintOf footprint);

  /// For the points, or else the populated cells. It must not outlive the inputs.
  facility::Placement placement() const;
  /// The people that a weight of 1 stands for.
  double people_per_weight() const { return points.empty() ? people_ : 1; }

  facility::Options options;
  /// The table's batches that this rank holds, with empty ones for the others'. A point outside the grid or
  /// its mask has no weight. Empty for a density.
  std::vector<Events> points;
  Landscape land;  ///< for points, with their kernel estimate as its density
  facility::Surface surface;
  std::vector<std::string> names;  ///< of the existing facilities, on rank 0; empty if they have none

 private:
  void read_existing(const Deck& deck);

  double people_;
};

}  // namespace equipart
