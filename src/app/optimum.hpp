#pragma once

#include "app/results.hpp"
#include "equipart/allocation/allocate.hpp"

namespace equipart {

/// Collective. The static optimum, timed as solving.
Allocation find_optimum(Run& run, RunLoop& loop, const Field& density, const Model& model);

/// Collective. Adds its resource and its figures to the results.
void add_optimum(Results& results, const Allocation& optimum);

}  // namespace equipart
