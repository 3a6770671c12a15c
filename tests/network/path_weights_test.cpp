#include "equipart/network/path_weights.hpp"

#include "network/network_fixture.hpp"

namespace equipart::test {
namespace {

Values weights_of(const Graph& graph, const Values& p, const SignalOptions& options = {}) {
  return PathWeights(comm(), graph, p, options).finish();
}

/// From all distances and all counts of paths: i and j have count(i, a) count(b, j) through an edge from a to
/// b.
Values by_definition(const Graph& graph, const Values& p, SignalOptions options) {
  const int n = graph.node_count();
  if (options.lengths.empty()) options.lengths.assign(graph.edge_count(), 1);
  const auto ties = [](double a, double b) { return std::abs(a - b) < 1e-9; };
  std::vector<Values> distance(n, Values(n, INFINITY)), count(n, Values(n));
  for (int i = 0; i < n; ++i) {
    distance[i][i] = 0, count[i][i] = 1;
    for (std::vector<bool> is_done(n);;) {
      int a = -1;
      for (int node = 0; node < n; ++node)
        a = !is_done[node] && (a < 0 || distance[i][node] < distance[i][a]) ? node : a;
      if (a < 0) break;
      is_done[a] = true;
      for (const auto [b, edge] : graph.links(a)) {
        const double through = distance[i][a] + options.lengths[edge];
        if (through < distance[i][b] - 1e-9) distance[i][b] = through, count[i][b] = 0;
        if (ties(through, distance[i][b])) count[i][b] += count[i][a];
      }
    }
  }
  Values weights(graph.edge_count());
  for (int i = 0; i < n; ++i) {
    for (int a = 0; a < n && p[i] > 0; ++a) {
      for (const auto [b, edge] : graph.links(a)) {
        if (!ties(distance[i][a] + options.lengths[edge], distance[i][b])) continue;
        const double signal = p[i] * std::exp(-distance[i][a] / options.decay);
        for (int j = 0; j < n; ++j) {
          if (ties(distance[i][b] + distance[b][j], distance[i][j]))
            weights[edge] += signal * count[i][a] * count[b][j] / count[i][j];
        }
      }
    }
  }
  return weights;
}

TEST(PathWeights, MatchTheCaseWithTies) {
  const Network network = ten_nodes();
  const Values weights = weights_of(network.graph, network.nodes.at("p"));
  EXPECT_TRUE(all_close(
      weights,
      {1.9187952513317623, 0.5082933178464203, 1.3479980056192256, 0.47821870993669297, 0.2977404970394329,
       1.2640897696313902, 0.6660697563838426, 0.415830722104371, 0.33817478637615656, 0.22},
      1e-10));
  const Spread best = allocate_edges(comm(), weights, 20);
  EXPECT_TRUE(all_close(
      best.resource,
      {3.4067006226583505, 1.753383246576409, 2.8553823930023827, 1.700720451303538, 1.341957021158271,
       2.7650857921486596, 2.0071485205537485, 1.585907812726528, 1.430178564567052, 1.1535355753050605},
      1e-10));
  EXPECT_NEAR(best.cost / 3.306668748599366, 1, 1e-10);
}

// The numbers are from Graph.edge_betweenness of igraph.
TEST(PathWeights, AreTheEdgeBetweennessWithoutDecay) {
  const Graph graph = ten_nodes().graph;
  EXPECT_TRUE(all_close(weights_of(graph, Values(10, 0.5), {.decay = INFINITY}),
                        {5.333333333333332, 5.666666666666667, 3.333333333333333, 5.333333333333334,
                         6.333333333333334, 6.666666666666668, 10.333333333333334, 12.0, 7.0, 1.0},
                        1e-12));
  EXPECT_TRUE(all_close(
      weights_of(graph, Values(10, 0.5), {{0.1, 0.2, 0.3, 0.1, 0.1, 0.1, 0.2, 0.7, 0.3, 0.5}, INFINITY}),
      {6.5, 6.0, 0.5, 7.5, 7.0, 6.5, 10.0, 12.0, 7.0, 1.0}, 1e-12));
}

TEST(PathWeights, MatchTheDefinitionOnAllKindsOfGraph) {
  const std::vector<Network> networks{random_graph(150, 1.6, 1),   random_graph(140, 7, 2),
                                      scale_free_graph(90, 2, 3),  scale_free_graph(150, 4, 4),
                                      road_graph({6, 30}, 2.8, 5), lattice_graph({5, 28}),
                                      lattice_graph({5, 5, 4}),    lattice_graph({2})};
  for (std::uint64_t seed = 0; const Network& network : networks) {
    const Graph& graph = network.graph;
    Values sparse = draws(graph.node_count(), -4, 1, ++seed), tenths = draws(graph.edge_count(), 1, 4, seed);
    for (double& p : sparse) p = std::max(p, 0.0);
    for (double& length : tenths) length = 0.1 * std::floor(length);
    for (const Values& p : {draws(graph.node_count(), 0, 1, seed), sparse}) {
      for (const SignalOptions& options : {SignalOptions{},
                                           {{}, INFINITY},
                                           {tenths, 0.4},
                                           {draws(graph.edge_count(), 0.01, 9, seed), 20},
                                           {Values(graph.edge_count(), 3), 2}})
        EXPECT_TRUE(all_close(weights_of(graph, p, options), by_definition(graph, p, options), 1e-11))
            << seed << ' ' << options.decay;
    }
  }
}

// From a corner, the share of the paths to (i, j) that begin along x is i / (i + j). There are up to 1e359.
TEST(PathWeights, SurviveMorePathsThanADoubleCounts) {
  constexpr int wide = 640, high = 560;
  const Graph graph = lattice_graph({wide, high}).graph;
  Values p(graph.node_count());
  p[0] = 1;
  const Values weights = weights_of(graph, p, {.decay = INFINITY});
  double along_x = 0, hops = 0;
  for (int node = 1; node < graph.node_count(); ++node) {
    const int i = node % wide, j = node / wide;
    along_x += 1.0 * i / (i + j), hops += i + j;
  }
  EXPECT_NEAR(weights[0] / along_x, 1, 1e-10);
  EXPECT_NEAR(std::reduce(weights.begin(), weights.end()) / hops, 1, 1e-10);
  EXPECT_NEAR(weights.back(), (wide - 1.0) / (wide + high - 2), 1e-10);
}

// On a ring of an odd count, the edge k hops from the source leads to (count - 1) / 2 - k nodes.
TEST(PathWeights, CountMoreHopsThanSixteenBitsHold) {
  constexpr int count = 70001;
  std::vector<Edge> edges(count);
  for (int node = 0; node < count; ++node) edges[node] = {node, (node + 1) % count};
  Values p(count);
  p[0] = 1;
  const Values weights = weights_of(Graph(count, edges), p, {.decay = 1e4});
  for (const int k : {0, 20000, 34000}) EXPECT_NEAR(weights[k] / (35000 - k), std::exp(-k / 1e4), 1e-12);
}

TEST(PathWeights, RefuseWhatIsNoLength) {
  const Graph ring(3, {{0, 1}, {1, 2}, {2, 0}});
  EXPECT_THAT(refusal([&] { weights_of(ring, {1, 1, 1}, {{1, 0, 1}}); }), testing::HasSubstr("positive"));
  EXPECT_THAT(refusal([&] { weights_of(ring, {1, 1, 1}, {{1, 1e-20, 1}}); }), testing::HasSubstr("rounding"));
  EXPECT_THAT(refusal([&] { weights_of(ring, {1, -1, 1}); }), testing::HasSubstr("negative"));
}

}  // namespace
}  // namespace equipart::test
