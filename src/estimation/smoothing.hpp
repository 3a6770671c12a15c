#pragma once

#include "equipart/estimation/kernel.hpp"

namespace equipart {

struct SmoothedMasses {
  Block<double> masses;
  SolveReport report{};  ///< of the diffusion within a mask
};

/// Collective. Spreads the masses on the owned cells by the kernel, whose bandwidths must be given. The
/// variance that binning has added, in cells squared, is taken off a Gaussian's.
SmoothedMasses smooth_masses(const Grid& grid, Block<double> masses, const KernelOptions& options,
                             double binning_variance);

/// For each row: the fraction of a cell's mass that smooth_masses leaves in it, if it is far from any edge.
std::vector<double> compute_centre_weights(const Grid& grid, const KernelOptions& options,
                                           double binning_variance);

/// The bandwidth along `axis` at the second coordinate `y`, in the grid's coordinates.
double get_local_bandwidth(const Geometry& geometry, const KernelOptions& options, int axis, double y);

/// Brings the bandwidths between half a cell and the length of the grid. Spherical ones stay equal.
std::vector<double> clamp_bandwidths(const Geometry& geometry, std::vector<double> bandwidths,
                                     bool is_spherical);

}  // namespace equipart
