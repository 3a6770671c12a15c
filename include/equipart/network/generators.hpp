#pragma once

#include <cstdint>

#include "equipart/space/graph.hpp"

// The same seed gives the same graph. These throw InputError if there is no such graph, or it is too large.

namespace equipart {

/// On 1 to 3 axes, with the nodes' x and y. A third axis is drawn aslant.
[[nodiscard]] Network lattice_graph(const std::vector<int>& sides);

/// A lattice with its nodes shaken and its edges thinned to this mean degree, as far as it stays connected.
/// Its edges have a length.
[[nodiscard]] Network road_graph(const std::vector<int>& sides, double degree, std::uint64_t seed);

/// Erdős and Rényi's: any two nodes are joined with the probability degree / (nodes - 1).
[[nodiscard]] Network random_graph(int nodes, double degree, std::uint64_t seed);

/// Barabási and Albert's: each node joins degree / 2 earlier ones, chosen in proportion to their degrees.
[[nodiscard]] Network scale_free_graph(int nodes, double degree, std::uint64_t seed);

/// Gives the nodes an x and a y to be drawn at, so that distances in the plane follow hops.
void lay_out(Network& network);

}  // namespace equipart
