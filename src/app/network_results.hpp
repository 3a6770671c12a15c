#pragma once

#include "app/network_inputs.hpp"

namespace equipart {

// These are collective.

/// Adds the tables, the GraphML and the pictures of a resource on the nodes, on the edges or on both.
/// `weights` are those of the edges in the cost. It gives the nodes places if it has to draw them.
void add_network(const Run& run, Results& results, NetworkInput& input, const Resources& resources,
                 std::span<const double> weights);

void add_annealing(Results& results, const AnnealedSpread& annealed, const Spread& exact);

/// The history, and the states at the given times.
void add_network_path(const Run& run, Results& results, const NetworkInput& input, const GeneralModel& model,
                      const NetworkPath& path, const std::vector<double>& times);

}  // namespace equipart
