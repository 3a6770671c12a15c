#pragma once

#include "app/deck.hpp"

namespace equipart {

/// What a command needs, in bytes for each cell of its grid.
struct Footprint {
  double memory;            ///< the most that it holds at once
  double later_memory = 0;  ///< on top of that; the solver checks it, once it knows the cells inside the mask
  double root_memory = 0;   ///< on top of both, on rank 0, for each cell of the whole grid; likewise checked
  double result;
  double checkpoint = 0;
};

using FootprintOf = Footprint (*)(const Deck& deck, int dimension, bool density_changes);

/// What a whole run needs, in bytes, apart from the program itself.
struct ResourceEstimate {
  double rank_memory = 0;
  double root_memory = 0;  ///< on top of that, on rank 0
  double result_bytes = 0;
  double checkpoint_bytes = 0;
  bool has_crs = false;       ///< so that PROJ is loaded
  std::string description{};  ///< comment lines on the size of the problem
  std::string remarks{};      ///< comment lines that follow the figures
};

}  // namespace equipart
