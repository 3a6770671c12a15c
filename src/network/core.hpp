#pragma once

#include "equipart/network/path_weights.hpp"

namespace equipart::paths {

/// A graph with its hanging trees folded into the nodes that they hang from. Only one path leads through a
/// tree, so its weights follow from the signal at its root. The nodes that are left are numbered component by
/// component, in the order of a search.
class Core {
 public:
  Core(const Graph& whole, std::span<const double> p, const SignalOptions& options);

  Graph graph;
  std::vector<double> lengths;  ///< empty if all are one hop
  double decay;                 ///< in the same unit
  std::vector<int> starts;      ///< of each component's nodes, and then the end
  std::vector<double> sent;     ///< the signal at each node from the events in its own tree
  std::vector<double> targets;  ///< the nodes of that tree, with itself

  /// The weights of all edges, from those of the core's edges and the signal at each of its nodes from the
  /// others.
  std::vector<double> unfold(std::span<const double> weights, std::span<const double> signals) const;

 private:
  struct Fold {
    int node, parent, edge;
    double fade;           // along the edge
    double sent, targets;  // of the node's tree
    double sent_before;    // of the parent's, as far as it had been folded
  };

  std::vector<Fold> folds_;           // leaves first
  std::vector<int> nodes_, edges_;    // the whole graph's numbers for the core's
  std::vector<int> component_sizes_;  // at each node of the whole graph
  int whole_edges_;
};

}  // namespace equipart::paths
