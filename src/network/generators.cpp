#include "equipart/network/generators.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "equipart/numerics/random.hpp"
#include "equipart/runtime/error.hpp"
#include "numerics/disjoint_sets.hpp"

namespace equipart {
namespace {

void require_size(double nodes, double degree) {
  if (nodes < 2) throw InputError("a graph needs at least 2 nodes");
  if (!(degree > 0)) throw InputError("the mean degree is {}; it must be positive", degree);
  if (nodes > Graph::most_nodes || nodes * degree / 2 > Graph::most_edges)
    throw InputError("a graph may have up to {} nodes and {} edges", Graph::most_nodes, Graph::most_edges);
}

}  // namespace

Network lattice_graph(const std::vector<int>& sides) {
  if (sides.empty() || sides.size() > 3 || std::ranges::min(sides) < 1)
    throw InputError("a lattice has 1 to 3 positive sides, not [{}]", fmt::join(sides, ", "));
  const double count = std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies());
  require_size(count, 2.0 * static_cast<double>(sides.size()));
  const auto nodes = static_cast<int>(count);
  std::vector<Edge> edges;
  std::vector<double> x(nodes), y(nodes);
  for (int node = 0; node < nodes; ++node) {
    std::array<int, 3> at{};
    for (int axis = 0, stride = 1; axis < std::ssize(sides); stride *= sides[axis++]) {
      at[axis] = node / stride % sides[axis];
      if (at[axis] + 1 < sides[axis]) edges.push_back({node, node + stride});
    }
    x[node] = at[0] + 0.37 * at[2];
    y[node] = at[1] + 0.23 * at[2];
  }
  return {{nodes, std::move(edges)}, {{"x", std::move(x)}, {"y", std::move(y)}}};
}

Network road_graph(const std::vector<int>& sides, double degree, std::uint64_t seed) {
  if (sides.size() != 2) throw InputError("roads need 2 sides, not {}", sides.size());
  Network roads = lattice_graph(sides);
  const int nodes = roads.graph.node_count();
  require_size(nodes, degree);
  Random random(seed);
  std::vector<double>&x = roads.nodes["x"], &y = roads.nodes["y"];
  for (std::vector<double>* axis : {&x, &y}) {
    for (double& place : *axis) place += 0.8 * (random.uniform() - 0.5);
  }
  // A random spanning tree by Kruskal's method, and then other edges until there are enough.
  std::vector<Edge> all = roads.graph.edges(), kept;
  for (std::size_t n = all.size(); n > 1; --n) std::swap(all[n - 1], all[random.below(n)]);
  DisjointSets joined(nodes);
  const double tree = nodes - 1,
               share = (degree * nodes / 2 - tree) / (static_cast<double>(all.size()) - tree);
  for (const Edge& edge : all) {
    if (joined.join(edge[0], edge[1]) || random.uniform() < share) kept.push_back(edge);
  }
  std::ranges::sort(kept);
  for (std::vector<double>& lengths = roads.edges["length"]; const auto [a, b] : kept)
    lengths.push_back(std::hypot(x[a] - x[b], y[a] - y[b]));
  roads.graph = Graph(nodes, std::move(kept));
  return roads;
}

Network random_graph(int nodes, double degree, std::uint64_t seed) {
  require_size(nodes, degree);
  if (degree > nodes - 1) throw InputError("{} nodes cannot have a mean degree of {}", nodes, degree);
  Random random(seed);
  std::vector<Edge> edges;
  // The gaps between the chosen pairs are geometric.
  const double rate = std::log1p(-degree / (nodes - 1));
  double earlier = -1;
  for (int node = 1; node < nodes;) {
    earlier += 1 + std::floor(std::log(random.uniform()) / rate);
    while (node < nodes && earlier >= node) earlier -= node++;
    if (node < nodes) edges.push_back({static_cast<int>(earlier), node});
  }
  return {{nodes, std::move(edges)}};
}

Network scale_free_graph(int nodes, double degree, std::uint64_t seed) {
  require_size(nodes, degree);
  if (std::fmod(degree, 2) != 0)
    throw InputError("a scale-free graph needs an even mean degree, not {}", degree);
  Random random(seed);
  std::vector<Edge> edges;
  std::vector<int> last_joined_by(nodes);
  for (int node = 1; node < nodes; ++node) {
    const std::size_t earlier = edges.size();
    for (int joined = 0; joined < std::min(degree / 2, 1.0 * node);) {
      const int other = node <= degree / 2 ? joined : edges[random.below(earlier)][random.below(2)];
      if (std::exchange(last_joined_by[other], node) == node) continue;
      edges.push_back({other, node});
      ++joined;
    }
  }
  return {{nodes, std::move(edges)}};
}

}  // namespace equipart
