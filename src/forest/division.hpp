#pragma once

#include "equipart/runtime/progress.hpp"
#include "forest/cutter.hpp"

namespace equipart {

/// Collective. Cuts the grid by diagonal breaks into `count` pieces of equal mass, as near to cubes as a
/// simple rule makes them. There are fewer if it runs out of sites.
std::vector<Tally> divide_equally(const Cutter& cutter, int count);

/// Collective. Cuts it into pieces of about this mass. Each cut is the best of several, as judged by dividing
/// what it leaves equally, and is made only if it saves more trees than it takes.
std::vector<Piece> divide_with_foresight(const Cutter& cutter, double mass, const Progress& progress);

}  // namespace equipart
