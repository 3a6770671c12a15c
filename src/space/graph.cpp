#include "equipart/space/graph.hpp"

#include <algorithm>
#include <numeric>

#include "equipart/runtime/error.hpp"

namespace equipart {

Graph::Graph(int nodes, std::vector<Edge> edges)
    : edges_(std::move(edges)), starts_(nodes + 1), links_(2 * edges_.size()) {
  for (const auto [a, b] : edges_) {
    if (a == b || std::min(a, b) < 0 || std::max(a, b) >= nodes)
      throw InputError("an edge from {} to {} does not join two of the {} nodes", a, b, nodes);
    ++starts_[a], ++starts_[b];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (int edge = edge_count(); edge-- > 0;) {
    const auto [a, b] = edges_[edge];
    links_[--starts_[a]] = {b, edge};
    links_[--starts_[b]] = {a, edge};
  }
}

Components::Components(const Graph& graph) {
  std::vector<bool> seen(graph.node_count());
  nodes.reserve(seen.size());
  const auto reach = [&](int node) {
    if (!seen[node]) nodes.push_back(node);
    seen[node] = true;
  };
  for (int root = 0; root < graph.node_count(); ++root) {
    if (seen[root]) continue;
    reach(root);
    for (std::size_t next = starts.back(); next < nodes.size(); ++next) {
      for (const Graph::Link link : graph.links(nodes[next])) reach(link.node);
    }
    starts.push_back(static_cast<int>(nodes.size()));
  }
}

Merged::Merged(const Graph& with_parallels) : edge_of(with_parallels.edge_count()) {
  std::vector<Graph::Link> last_link_to(with_parallels.node_count(), {-1, 0});
  for (int node = 0; node < with_parallels.node_count(); ++node) {
    for (const auto [other, edge] : with_parallels.links(node)) {
      if (other < node) continue;
      if (last_link_to[other].node != node) last_link_to[other] = {node, edge};
      edge_of[edge] = last_link_to[other].edge;
    }
  }
  std::vector<Edge> edges;
  for (int edge = 0; edge < with_parallels.edge_count(); ++edge) {
    const bool is_first = edge_of[edge] == edge;
    edge_of[edge] = is_first ? static_cast<int>(edges.size()) : edge_of[edge_of[edge]];
    if (is_first) edges.push_back(with_parallels.edges()[edge]);
  }
  if (edges.size() == edge_of.size()) {
    graph = with_parallels;
  } else {
    graph = Graph(with_parallels.node_count(), std::move(edges));
  }
}

}  // namespace equipart
