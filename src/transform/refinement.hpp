#pragma once

#include "equipart/transform/transform.hpp"

namespace equipart {

/// Collective. The solver of `refine`, with one sweep in a step. It updates `transform` and `report`. Null if
/// the map needs no sweep. Throws InputError unless `tolerance` is positive.
std::unique_ptr<LongSolver> make_refinement_solver(const Grid& grid, Transform& transform, double tolerance,
                                                   SolveReport& report);

}  // namespace equipart
