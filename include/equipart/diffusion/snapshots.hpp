#pragma once

#include <functional>
#include <span>

#include "equipart/runtime/progress.hpp"
#include "equipart/runtime/report.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// Given the density on the owned cells, with NaN outside the mask. It is called on every rank.
using Snapshot = std::function<void(double time, const Block<double>& density)>;

/// Collective. Solves q_t = laplacian q from q(0) = `density`, on the owned cells, with zero flux through the
/// edge of the grid's mask, and shows q at each of the times. They are in the grid's length squared.
/// Throws InputError unless they are finite and ascend from 0 or later. The report falls short if a linear
/// solve did not converge.
SolveReport diffuse(const Grid& grid, const Block<double>& density, std::span<const double> times,
                    const Snapshot& snapshot, const Progress& progress = ignore_progress);

}  // namespace equipart
