#pragma once

#include <cstdint>

#include "equipart/numerics/formula.hpp"
#include "equipart/space/graph.hpp"

// A formula on the nodes reads their attributes by name. One on the edges reads theirs, and those of its two
// ends as NAME_i and NAME_j. Edges have no direction, so it stands for the mean over both ways of naming the
// ends.

namespace equipart {

enum class Part { nodes, edges };

[[nodiscard]] int count_of(const Graph& graph, Part part);

/// What a formula on that part may read.
[[nodiscard]] std::vector<std::string> attribute_names(const Network& network, Part part);

/// Whether any reads an end of an edge, and so must be taken both ways.
[[nodiscard]] bool tells_ends_apart(const std::vector<Formula>& formulas);

/// One of those at `count` sites from `first`. With two ways, edge e as it is listed is site 2 e, and the
/// other way round 2 e + 1.
[[nodiscard]] std::vector<double> attribute_values(const Network& network, Part part, std::string_view name,
                                                   std::int64_t first, std::int64_t count, int ways);

/// The value of a formula at each node, or at each edge.
[[nodiscard]] std::vector<double> sample(const Network& network, Part part, const Formula& formula);

}  // namespace equipart
