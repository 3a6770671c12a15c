#pragma once

#include "equipart/numerics/random.hpp"
#include "facility/descent.hpp"

// Descent moves no facility from one town to another. Opening some and closing others does, as in Fritzke's
// breathing k-means. All are collective.

namespace equipart::facility {

/// Opens up to `count` facilities, at the neediest points of the costliest service areas.
void open_where_needed(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites,
                       std::size_t count, Random random);

/// Closes the facilities whose loss costs least, until `left` are left.
void close_least_useful(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites,
                        std::size_t left);

/// Moves those that serve nobody to needy points. False if none could be moved.
bool employ_idlers(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites);

}  // namespace equipart::facility
