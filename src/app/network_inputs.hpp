#pragma once

#include "app/results.hpp"
#include "equipart/io/graph_file.hpp"
#include "equipart/network/general.hpp"

namespace equipart {

/// The graph of a deck, with parallel edges merged. Its nodes have p, gamma and degree, and its edges p and
/// length.
struct NetworkInput {
  /// Collective. Adds what was read, and what was done to it, to the summary. Throws InputError.
  NetworkInput(const Run& run, Summary& summary);

  Network network;
  NodeNames names;  ///< on rank 0
  bool has_lengths = false;
};

}  // namespace equipart
