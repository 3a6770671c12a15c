#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace equipart {

/// Its two ends.
using Edge = std::array<int, 2>;

/// An undirected graph on the nodes 0, 1, 2, ... Every rank that works on it holds all of it.
class Graph {
 public:
  static constexpr int most_nodes = 100'000'000, most_edges = 1'000'000'000;

  /// An edge, as seen from one of its ends.
  struct Link {
    int node, edge;
  };

  Graph() = default;
  /// Throws InputError if an edge is a loop, or ends at no node.
  Graph(int nodes, std::vector<Edge> edges);

  int node_count() const { return static_cast<int>(starts_.size()) - 1; }
  int edge_count() const { return static_cast<int>(edges_.size()); }
  const std::vector<Edge>& edges() const { return edges_; }
  int degree(int node) const { return starts_[node + 1] - starts_[node]; }
  std::span<const Link> links(int node) const {
    return {links_.data() + starts_[node], links_.data() + starts_[node + 1]};
  }

 private:
  std::vector<Edge> edges_;
  std::vector<int> starts_{0};
  std::vector<Link> links_;
};

/// The nodes in the order of a breadth-first search, one component after another.
struct Components {
  std::vector<int> nodes;
  std::vector<int> starts{0};  ///< of each component among them, and then the end

  explicit Components(const Graph& graph);
  int count() const { return static_cast<int>(starts.size()) - 1; }
  int size(int component) const { return starts[component + 1] - starts[component]; }
};

/// A graph with one edge in place of each set of parallel ones, in the order of their first.
struct Merged {
  Graph graph;
  std::vector<int> edge_of;  ///< each of the edges that it was made from

  explicit Merged(const Graph& with_parallels);
};

/// Named numbers, one for each node or one for each edge. NaN stands for none.
using Attributes = std::map<std::string, std::vector<double>, std::less<>>;

/// A graph, and what is known of its parts.
struct Network {
  Graph graph;
  Attributes nodes{}, edges{};
};

}  // namespace equipart
