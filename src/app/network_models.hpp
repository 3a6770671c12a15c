#pragma once

#include "app/deck.hpp"
#include "equipart/network/general.hpp"

namespace equipart {

// What [network] asks to be solved on a graph. These throw InputError, naming the key.

/// Whether the model needs the subgraph weights. A formula's w is the graph's own attribute if it has one.
bool needs_path_weights(const Deck& deck, const Network& network);

Limits read_limits(const Deck& deck, const Network& network, Part part);

/// Without constraints, all the resource sums to the budget.
GeneralModel read_general_model(const Deck& deck, const Network& network);

PathSettings read_path_settings(const Deck& deck, const Network& network, const GeneralModel& model);

}  // namespace equipart
