#pragma once

#include "equipart/transform/transform.hpp"

namespace equipart {

/// Collective. A solver that diffuses `transform.density` with zero flux through the edge of the mask until
/// each component is uniform, and advects the corners. It writes `transform.walls`, and in its last step
/// `transform.map`.
std::unique_ptr<LongSolver> make_wall_solver(const Grid& grid, Transform& transform);

}  // namespace equipart
