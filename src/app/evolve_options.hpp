#pragma once

#include "app/landscape.hpp"
#include "equipart/dynamics/evolution.hpp"

namespace equipart {

// These throw InputError, naming the key.

/// evolve.times
std::vector<double> read_times(const Deck& deck);

/// Collective. The rest of [evolve].
EvolveOptions read_evolve_options(const Deck& deck, const Landscape& land, double horizon);

}  // namespace equipart
