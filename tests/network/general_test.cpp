#include "equipart/network/general.hpp"

#include "equipart/network/path_weights.hpp"
#include "network/network_fixture.hpp"

namespace equipart::test {
namespace {

using testing::HasSubstr;

GeneralModel model_of(const Network& network, std::string_view loss,
                      const std::vector<std::string>& constraints) {
  GeneralModel model{GeneralModel::parse_loss(loss, network)};
  for (const std::string& text : constraints)
    model.constraints.push_back(NetworkConstraint::parse(text, network));
  return model;
}

NetworkPath solved(NetworkPath path) {
  EXPECT_EQ(path.report.shortfall, "");
  return path;
}

/// With p = 1 on each edge, and a target `a` for it.
Network with_targets() {
  Network network = ten_nodes();
  network.edges["a"] = draws(10, 0, 2, 1);
  return network;
}

double mean_of_all(const Values& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

TEST(NetworkGeneral, ReproducesTheThreeSpecialModels) {
  for (Network network : {ten_nodes(), road_graph({9, 8}, 2.8, 1), scale_free_graph(60, 4, 2)}) {
    const Graph& graph = network.graph;
    const int edges = graph.edge_count();
    const Values p = network.nodes["p"] = shares(draws(graph.node_count(), 0.01, 1, 3)),
                 gamma = network.nodes["gamma"] = draws(graph.node_count(), 0.25, 3, 4),
                 w = network.edges["w"] = PathWeights(comm(), graph, p).finish(),
                 ones = network.edges["p"] = Values(edges, 1);
    const auto expect_same = [&](const GeneralModel& model, Values Resources::* part, const Spread& special) {
      const NetworkPath found = solved(general_optimum(comm(), network, model));
      EXPECT_TRUE(all_close(found.states[0].*part, special.resource, 1e-7));
      EXPECT_TRUE(all_close({found.history[0].cost, found.history[0].multipliers[0]},
                            {special.cost, special.multiplier}, 1e-7));
    };
    GeneralModel bounded = model_of(network, "(p_i + p_j) / T", {fmt::format("sum(T) = {}", 1.1 * edges)});
    bounded.edges = {ones, Values(edges, 1.3)};
    expect_same(bounded, &Resources::edges,
                allocate_edges(comm(), neighbourhood_weights(graph, p), 1.1 * edges, bounded.edges));
    expect_same(model_of(network, "w / T", {"2e7 >= sum(T)"}), &Resources::edges,
                allocate_edges(comm(), w, 2e7));
    expect_same(model_of(network, "S_i^-gamma_i * S_j^-gamma_j", {"sum(S) = 90"}), &Resources::nodes,
                allocate_nodes(comm(), {graph, ones, gamma}, 90));
  }
}

// Node i bears degree / (2 S_i), so all of the resource is as the root of its weight over its price.
TEST(NetworkGeneral, SharesOneBudgetBetweenNodesAndEdges) {
  const Network network = with_targets();
  const NetworkPath found = solved(general_optimum(
      comm(), network,
      model_of(network, "1 / S_i + a / T", {"sum(S) + sum(4 * T) = 30", "sum(T^2) <= 1000"})));
  const double root = std::sqrt(found.history[0].multipliers[0]);
  for (int n = 0; n < 10; ++n) {
    EXPECT_NEAR(found.states[0].nodes[n] * root, std::sqrt(network.graph.degree(n) / 2.0), 1e-8);
    EXPECT_NEAR(found.states[0].edges[n] * root, std::sqrt(network.edges.at("a")[n] / 4), 1e-8);
  }
  EXPECT_NEAR(found.history[0].spent[0], 30, 1e-8);
  EXPECT_EQ(found.history[0].multipliers[1], 0);
}

TEST(NetworkGeneral, HoldsACurvedConstraintAndGivesNothingWhereNothingHappens) {
  Network network = with_targets();
  Values& a = network.edges["a"];
  a[3] = 0;
  const NetworkPath found =
      solved(general_optimum(comm(), network, model_of(network, "a / T", {"sum(T^2) = 5"})));
  for (int n = 0; n < 10; ++n)
    EXPECT_NEAR(found.states[0].edges[n], std::cbrt(a[n] / 2 / found.history[0].multipliers[0]), 1e-7);
}

TEST(NetworkGeneral, LeavesAPeakThatSymmetryMakesStationary) {
  const Network network = ten_nodes();
  const NetworkPath found =
      solved(general_optimum(comm(), network, model_of(network, "-T^2", {"sum(T) = 3"})));
  EXPECT_NEAR(found.history[0].cost, -9, 1e-7);
}

TEST(NetworkGeneral, SaysWhatCannotBeSolved) {
  const Network network = ten_nodes();
  const auto solve = [&](std::string_view loss, const std::vector<std::string>& constraints) {
    return general_optimum(comm(), network, model_of(network, loss, constraints)).report.shortfall;
  };
  EXPECT_THAT(solve("1 / T", {"sum(T) = 10", "sum(T^2) <= 5"}), HasSubstr("may conflict"));
  EXPECT_THAT(refusal([&] { solve("-T", {}); }), HasSubstr("no least value"));
  EXPECT_THAT(refusal([&] { solve("dT^2", {}); }), HasSubstr("least-cost"));
  EXPECT_THAT(refusal([&] { solve("1 / T", std::vector<std::string>(1001, "sum(T) <= 5")); }),
              HasSubstr("limit is 1000"));
  EXPECT_THAT(refusal([&] { solve("1 / T", {"sum(S * T) = 1"}); }), HasSubstr("unknown name T"));
  EXPECT_THAT(refusal([&] {
                (void)gradient_flow(comm(), network, model_of(network, "1 / T", {"sum(T) = 5"}),
                                    {{1}, {.edges = Values(10, 1)}});
              }),
              HasSubstr("its sum is 10"));
}

// 2 T' = a - T - lambda, where lambda holds the sum.
TEST(NetworkFlow, RelaxesAtTheRateOfItsFriction) {
  const Network network = with_targets();
  const Values& a = network.edges.at("a");
  const NetworkPath path =
      solved(gradient_flow(comm(), network, model_of(network, "(T - a)^2 / 2", {"sum(T) = 30"}),
                           {.times = {0, 0.5, 3}, .friction = 2, .tolerance = 1e-7}));
  for (int entry = 0; const double t : {0.0, 0.5, 3.0}) {
    for (int n = 0; n < 10; ++n)
      EXPECT_NEAR(path.states[entry].edges[n], 3 + (a[n] - mean_of_all(a)) * (1 - std::exp(-t / 2)), 1e-6);
    ++entry;
  }
  EXPECT_NEAR(path.history.back().multipliers[0], mean_of_all(a) - 3, 1e-6);
}

TEST(NetworkFlow, KeepsItsBudgetAndBoundsOnTheWayToTheOptimum) {
  const Network network = six_nodes();
  GeneralModel model = model_of(network, "S_i^-gamma_i * S_j^-gamma_j", {"sum(S) = 9"});
  model.nodes.lower.assign(6, 0.5);
  const NetworkPath path = solved(gradient_flow(comm(), network, model, {.times = {2000}}));
  for (std::size_t n = 1; n < path.history.size(); ++n) {
    EXPECT_NEAR(path.history[n].spent[0], 9, 1e-7);
    EXPECT_LT(path.history[n].cost, path.history[n - 1].cost + 1e-8);
  }
  const Spread best = allocate_nodes(
      comm(), {network.graph, network.edges.at("p"), network.nodes.at("gamma")}, 9, model.nodes);
  EXPECT_TRUE(all_close(path.states[0].nodes, best.resource, 1e-5));
}

// T'' = T - a + lambda with T(0) = 3 and T'(2) = 0, so T - a + lambda falls as cosh(2 - t) / cosh(2).
TEST(NetworkLeastCost, MatchesTheClosedFormUnderEitherBudgetToSecondOrder) {
  const Network network = with_targets();
  const Values& a = network.edges.at("a");
  const double mean = mean_of_all(a), left = std::cosh(1) / std::cosh(2), left_in_all = std::tanh(2);
  // Over the horizon, lambda is a constant that makes the mean of T over time 2.
  const double over_horizon = mean - (4 - 3 * left_in_all) / (2 - left_in_all);
  for (const bool is_each_time : {true, false}) {
    const double multiplier = is_each_time ? mean - 3 : over_horizon;
    const GeneralModel model =
        model_of(network, "(T - a)^2 / 2 + dT^2 / 2", {is_each_time ? "sum(T) = 30" : "integral(T) = 40"});
    Values errors;
    for (const int steps : {32, 64}) {
      const NetworkPath path = solved(least_cost_path(
          comm(), network, model, {.times = {1, 2}, .initial = {.edges = Values(10, 3)}, .steps = steps}));
      double error = 0;
      for (int n = 0; n < 10; ++n)
        error = std::max(error, std::abs(path.states[0].edges[n] - std::lerp(a[n] - multiplier, 3, left)));
      errors.push_back(error);
      for (const int level : {3, steps}) EXPECT_NEAR(path.history[level].multipliers[0], multiplier, 5e-3);
    }
    EXPECT_LT(errors[1], 3e-4);
    EXPECT_NEAR(errors[0] / errors[1], 4, 0.1);
  }
}

// T relaxes to its optimum as exp(-t), which 32 steps over a horizon of 64 do not resolve to 1%.
TEST(NetworkLeastCost, RefinesStepsUntilTransientIsResolved) {
  const Network network = with_targets();
  const GeneralModel model = model_of(network, "(T - a)^2 / 2 + dT^2 / 2", {"sum(T) = 30"});
  const PathSettings settings{.times = {1, 64}, .initial = {.edges = Values(10, 3)}};
  Values expected = network.edges.at("a");
  for (const double mean = mean_of_all(expected); double& value : expected)
    value = std::lerp(value - mean + 3, 3, std::exp(-1));
  EXPECT_FALSE(
      all_close(solved(least_cost_path(comm(), network, model, settings)).states[0].edges, expected, 0.01));
  EXPECT_TRUE(all_close(solved(refine_least_cost_path(comm(), network, model, settings)).states[0].edges,
                        expected, 0.01));
}

}  // namespace
}  // namespace equipart::test
