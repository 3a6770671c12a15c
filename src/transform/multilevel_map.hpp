#pragma once

#include <memory>

#include "equipart/diffusion/heat.hpp"
#include "equipart/space/long_solver.hpp"
#include "equipart/transform/map.hpp"

namespace equipart {

/// Collective. A solver that diffuses `density`, whose mean is about 1, until it is uniform, and advects the
/// corners. Its last step writes their displacements, in cells, to `displacements`.
///
/// At time t the density has no detail finer than sqrt(t), so only the first steps need the fine grid. Each
/// level advects its own corners until a grid half as fine resolves the density, and the levels' maps are
/// composed from coarse to fine. The work is proportional to the number of cells.
std::unique_ptr<LongSolver> make_multilevel_solver(HeatField density, bool is_careful,
                                                   CornerMap& displacements);

}  // namespace equipart
