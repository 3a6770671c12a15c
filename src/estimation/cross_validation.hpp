#pragma once

#include "equipart/estimation/kernel.hpp"

namespace equipart {

/// Collective. Improves `bandwidths` by cross-validation in all axes together, and returns them unchanged
/// unless others are significantly better. `masses` holds the weight of the events in each owned cell.
///
/// The score is the gamma-divergence of Fujisawa and Eguchi, with the exponent 1/4. Its optimum is near that
/// of the L1 error also where clusters differ in width, and an isolated event has a bounded effect on it. One
/// cell is left out at a time, so that repeated locations do not count as clusters. Nor do those on a lattice
/// of `rounding_step` cells, since the search stops at bandwidths that smooth it out.
std::vector<double> cross_validate_bandwidths(const Grid& grid, const Block<double>& masses,
                                              std::vector<double> bandwidths, double rounding_step,
                                              bool is_spherical);

}  // namespace equipart
