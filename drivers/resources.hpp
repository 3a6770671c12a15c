#pragma once

#include "app/dry_run.hpp"

// The estimates of --dry-run for the commands whose needs depend on more than the grid. The coefficients are
// bytes, fitted to measured runs; tests/program/dry_run_test.cpp checks them.

namespace equipart {

ResourceEstimate estimate_warp_resources(const Run& run, int rank_count);
ResourceEstimate estimate_cartogram_resources(const Run& run, int rank_count);
ResourceEstimate estimate_network_resources(const Run& run, int rank_count);
ResourceEstimate estimate_place_resources(const Run& run, int rank_count);
ResourceEstimate estimate_fit_resources(const Run& run, int rank_count);
ResourceEstimate estimate_estimation_resources(const Run& run, int rank_count);
ResourceEstimate estimate_infer_resources(const Run& run, int rank_count);

/// For a command that needs only its footprint on the grid of its density.
template <FootprintOf footprint>
ResourceEstimate estimate_from_footprint(const Run& run, int rank_count) {
  return estimate_density_resources(run, rank_count, footprint);
}

}  // namespace equipart
