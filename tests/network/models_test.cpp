#include "network/network_fixture.hpp"

namespace equipart::test {
namespace {

using testing::HasSubstr;

TEST(NetworkNodes, MatchTheCase) {
  const Network network = six_nodes();
  const Spread best =
      allocate_nodes(comm(), {network.graph, network.edges.at("p"), network.nodes.at("gamma")}, 9);
  EXPECT_TRUE(all_close(best.resource,
                        {1.1180302639248325, 2.22260040223413, 1.9808995175904167, 2.2006013008211687,
                         0.1432515307349052, 1.3346169846945475},
                        1e-7));
  EXPECT_TRUE(all_close({best.cost, best.multiplier}, {0.21545133600641103, 0.05431051096832307}, 1e-7));
}

// Each node's saving from more resource equals the multiplier, or is less on its lower bound and more on its
// upper.
TEST(NetworkNodes, MeetTheConditionsOfAnOptimum) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const Graph graph =
        (seed % 3 == 0 ? lattice_graph({9, 11}) : random_graph(100, seed % 3 == 1 ? 2 : 9, seed)).graph;
    const int count = graph.node_count();
    Values p = draws(graph.edge_count(), -12, 0, seed);
    for (double& value : p) value = value < -11 ? 0 : std::exp(value);
    const Values gamma = draws(count, 0.05, seed % 4 == 0 ? 30 : 3, seed + 100);
    const double mean = std::pow(10, static_cast<int>(seed % 5) - 2);
    const Limits limits =
        seed % 2 == 0 ? Limits{} : Limits{draws(count, 0, 0.8 * mean, seed), Values(count, 1.7 * mean)};
    const Spread best = allocate_nodes(comm(), {graph, p, gamma}, mean * count, limits);
    ASSERT_TRUE(best.report.converged()) << seed;
    const Values& s = best.resource;
    EXPECT_NEAR(std::reduce(s.begin(), s.end()) / count / mean, 1, 1e-10);
    for (int i = 0; i < count; ++i) {
      double saving = 0;
      for (const auto [j, edge] : graph.links(i))
        saving += p[edge] > 0 ? gamma[i] * p[edge] * std::pow(s[i], -gamma[i] - 1) *
                                    std::pow(s[j], -gamma[j]) / best.multiplier
                              : 0;
      EXPECT_TRUE(saving > 1 - 1e-7 || s[i] == limits.lower_at(i)) << seed << ": " << saving;
      EXPECT_TRUE(saving < 1 + 1e-7 || s[i] >= limits.upper_at(i) * (1 - 1e-15)) << seed << ": " << saving;
    }
  }
}

TEST(NetworkEdges, MatchTheCaseWithBounds) {
  const Network network = ten_nodes();
  const Spread best = allocate_edges(comm(), neighbourhood_weights(network.graph, network.nodes.at("p")), 13,
                                     {.lower = Values(10, 1)});
  EXPECT_TRUE(all_close(
      best.resource,
      {1.915281562288328, 1, 2.2507226397463986, 1, 1, 1.4478167727091944, 1, 1, 1, 1.3861790252560795},
      1e-8));
  EXPECT_TRUE(all_close({best.cost, best.multiplier}, {1.1814604107269129, 0.11449434438955901}, 1e-8));
}

TEST(NetworkEdges, FollowTheRootOfWeightsOverAnyRange) {
  const Values weights{1e-300, 0, 4, 1e-40, 1};
  EXPECT_TRUE(all_close(allocate_edges(comm(), weights, 6).resource, {2e-150, 0, 4, 2e-20, 2}, 1e-9));
  EXPECT_TRUE(all_close(allocate_edges(comm(), Values{3}, 6).resource, {6}, 1e-12));
  EXPECT_THAT(refusal([&] { (void)allocate_edges(comm(), weights, 4, {.lower = Values(5, 1)}); }),
              HasSubstr("lower bounds of the 5 edges take 5"));
}

TEST(NetworkEdges, ObeyTheDegreeLawOnlyWithEqualP) {
  const Graph graph = scale_free_graph(200, 4, 1).graph;
  const auto error = [&](const Values& p) {
    return DegreeLaw(graph, allocate_edges(comm(), neighbourhood_weights(graph, p), 50).resource).error;
  };
  EXPECT_LT(error(Values(200, 1)), 1e-12);
  EXPECT_GT(error(draws(200, 0, 1, 1)), 0.1);
}

TEST(NetworkAnnealing, NearsTheOptimumWithinBudgetAndBoundsOnAnyRanks) {
  const Graph graph = road_graph({6, 7}, 3, 1).graph;
  const Values p = draws(graph.edge_count(), 0, 1, 2), gamma = draws(graph.node_count(), 0.5, 2, 3);
  const Limits limits{Values(p.size(), 0.8), Values(p.size(), 1.2)};
  const auto budget = static_cast<double>(p.size());
  const Spread edges = anneal_edges(comm(), p, budget, limits, {.replicas = 3}).best,
               nodes = anneal_nodes(comm(), {graph, p, gamma}, 50).best;
  using testing::AllOf, testing::Ge, testing::Le;
  EXPECT_THAT(edges.cost / allocate_edges(comm(), p, budget, limits).cost - 1, AllOf(Ge(-1e-12), Le(1e-5)));
  EXPECT_THAT(nodes.cost / allocate_nodes(comm(), {graph, p, gamma}, 50).cost - 1,
              AllOf(Ge(-1e-12), Le(1e-5)));
  EXPECT_NEAR(std::reduce(edges.resource.begin(), edges.resource.end()), budget, 1e-9);
  EXPECT_THAT(edges.resource, testing::Each(AllOf(Ge(0.8), Le(1.2))));
  EXPECT_EQ(edges.resource, anneal_edges(MPI_COMM_SELF, p, budget, limits, {.replicas = 3}).best.resource);
}

TEST(NetworkGenerators, GiveSimpleGraphsOfTheDegreeAskedFor) {
  EXPECT_EQ(lattice_graph({4, 3, 2}).graph.edge_count(), 46);
  EXPECT_EQ(random_graph(9, 8, 0).graph.edge_count(), 36);
  for (const Network& network : {random_graph(10000, 3, 1), road_graph({100, 100}, 3, 1)})
    EXPECT_NEAR(network.graph.edge_count(), 15000, 400);
  EXPECT_EQ(Components(road_graph({30, 30}, 1, 1).graph).count(), 1);
  EXPECT_EQ(Merged(scale_free_graph(500, 6, 1).graph).graph.edge_count(), 3 * 500 - 6);
}

}  // namespace
}  // namespace equipart::test
