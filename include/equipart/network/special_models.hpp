#pragma once

#include <cmath>

#include "equipart/runtime/comm.hpp"
#include "equipart/runtime/progress.hpp"
#include "equipart/runtime/report.hpp"
#include "equipart/space/graph.hpp"

// Every function that takes a communicator is collective. All ranks give it the same arguments and get the
// same answer, and it throws InputError on all if a value is out of range or the budget cannot be met.

namespace equipart {

/// The least and the greatest resource at each node, or at each edge.
struct Limits {
  std::vector<double> lower{}, upper{};  ///< 0 and infinity if empty

  double lower_at(std::size_t site) const { return lower.empty() ? 0 : lower[site]; }
  double upper_at(std::size_t site) const { return upper.empty() ? INFINITY : upper[site]; }
};

/// A budget, spread over the nodes or over the edges.
struct Spread {
  std::vector<double> resource;
  double cost = 0;
  double multiplier = 0;  ///< the cost that one more unit of budget would save
  SolveReport report{};
};

/// p_i + p_j at each edge: an event harms the edges at its node.
[[nodiscard]] std::vector<double> neighbourhood_weights(const Graph& graph, std::span<const double> p);

/// Minimises sum w_e / S_e subject to sum S_e = budget, by `allocate`.
[[nodiscard]] Spread allocate_edges(const Comm& comm, std::span<const double> weights, double budget,
                                    const Limits& limits = {});

/// An event on an edge harms both its ends. The cost is the sum over the edges of p_e S_i^-gamma_i
/// S_j^-gamma_j.
struct NodeModel {
  const Graph& graph;
  std::span<const double> p;      ///< of each edge
  std::span<const double> gamma;  ///< of each node
};

/// Minimises that cost subject to sum S_i = budget. It is convex in log S, so this is the least.
[[nodiscard]] Spread allocate_nodes(const Comm& comm, const NodeModel& model, double budget,
                                    const Limits& limits = {}, const Progress& progress = ignore_progress);

struct TransferOptions {
  std::int64_t steps = 0;  ///< 0 for 2000 at each site
  int replicas = 1;        ///< independent runs, shared among the ranks
  std::uint64_t seed = 0;
  Progress progress = ignore_progress;
};

struct AnnealedSpread {
  Spread best;                       ///< it has no multiplier
  std::vector<double> steps, costs;  ///< on the way of the best replica
};

/// The same two problems by simulated annealing, with transfers between pairs, from an even spread.
[[nodiscard]] AnnealedSpread anneal_edges(const Comm& comm, std::span<const double> weights, double budget,
                                          const Limits& limits = {}, const TransferOptions& options = {});
[[nodiscard]] AnnealedSpread anneal_nodes(const Comm& comm, const NodeModel& model, double budget,
                                          const Limits& limits = {}, const TransferOptions& options = {});

/// The resource on the edges of each node, against the degree law: 2 budget degree / sum of degrees.
struct DegreeLaw {
  std::vector<double> held, predicted;
  double error = 0;  ///< the root mean square of held / predicted - 1, over the nodes that have edges

  DegreeLaw(const Graph& graph, std::span<const double> edge_resource);
};

}  // namespace equipart
