#pragma once

#include "equipart/estimation/kernel.hpp"

namespace equipart {

/// Collective. A bandwidth for each axis, for so many `events`. `masses` are their weights on the owned cells
/// as they will be smoothed, and `histogram` those of the events in each cell. `rounding_step` is from
/// detect_rounding_step.
///
/// Sheather and Jones's two-stage plug-in estimates the curvature of the density along each axis, and gives
/// the bandwidth that is best for a normal density of that curvature. It has little variance, but does not
/// see clusters that overlap along each axis, so cross_validate_bandwidths corrects it. The result is at
/// least half a cell.
std::vector<double> choose_bandwidths(const Grid& grid, const Block<double>& masses,
                                      const Block<double>& histogram, double events, double rounding_step,
                                      const KernelOptions& options);

/// The best one for a normal density of this deviation.
double normal_bandwidth(double deviation, double events, int dimensions);

}  // namespace equipart
