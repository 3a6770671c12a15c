#include "app/network_models.hpp"
#include "app/network_paths.hpp"
#include "app/network_results.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

using Values = std::vector<double>;

void refuse_stray_keys(const Deck& deck) {
  const bool is_general = deck.get<std::string>("network.model") == "general";
  for (const char* key :
       {"network.loss", "network.constraints", "network.dynamics", "network.times", "network.initial"}) {
    if (deck.gives(key) && !is_general)
      throw InputError("{} needs network.model = \"general\"", deck.describe(key));
  }
  if (is_general && deck.get<std::string>("network.method") == "anneal")
    throw InputError("{}: the model general cannot be annealed", deck.describe("network.method"));
  if (const double steps = deck.find<double>("network.steps").value_or(1); steps < 1 || steps > 1e12)
    throw InputError("{} must be from 1 to 1e12", deck.describe("network.steps"));
}

double share_at(const Values& resource, const Limits& limits, double (Limits::*bound)(std::size_t) const) {
  double count = 0;
  for (std::size_t site = 0; site < resource.size(); ++site)
    count += resource[site] == (limits.*bound)(site) ? 1 : 0;
  return count / static_cast<double>(resource.size());
}

/// `paths` stays, so that a later stop does not lose their sums.
Values weigh_paths(Run& run, Results& results, const Network& network,
                   std::unique_ptr<DeckPathWeights>& paths) {
  return run.timed(Phase::solve, [&] {
    paths = std::make_unique<DeckPathWeights>(run, network);
    results.loop().run("shortest paths", nullptr, *paths);
    results.summary().add("decay", paths->get_decay());
    return paths->finish();
  });
}

SolveReport run_special(Run& run, Results& results, NetworkInput& input) {
  const Deck& deck = run.deck();
  const Network& network = input.network;
  const auto model = deck.get<std::string>("network.model");
  const Part part = model == "nodes" ? Part::nodes : Part::edges;
  const double budget = deck.find<double>("network.budget").value_or(count_of(network.graph, part));
  const Limits limits = read_limits(deck, network, part);
  std::unique_ptr<DeckPathWeights> paths;
  const Values weights =
      model == "subgraph" ? weigh_paths(run, results, network, paths) : run.timed(Phase::solve, [&] {
        return model == "nodes" ? network.edges.at("p")
                                : neighbourhood_weights(network.graph, network.nodes.at("p"));
      });
  const NodeModel of_nodes{network.graph, weights, network.nodes.at("gamma")};

  ProgressLine line = run.progress_line("network");
  const Progress progress = results.loop().watching(line, paths.get());
  const Spread exact = run.timed(Phase::solve, [&] {
    return part == Part::nodes ? allocate_nodes(run.comm(), of_nodes, budget, limits, progress)
                               : allocate_edges(run.comm(), weights, budget, limits);
  });
  std::optional<AnnealedSpread> annealed;
  if (deck.get<std::string>("network.method") == "anneal") {
    const TransferOptions options{static_cast<std::int64_t>(deck.find<double>("network.steps").value_or(0)),
                                  *deck.find_int("network.replicas"), static_cast<std::uint64_t>(deck.seed()),
                                  progress};
    annealed = run.timed(Phase::solve, [&] {
      return part == Part::nodes ? anneal_nodes(run.comm(), of_nodes, budget, limits, options)
                                 : anneal_edges(run.comm(), weights, budget, limits, options);
    });
  }

  run.timed(Phase::write, [&] {
    const Spread& found = annealed ? annealed->best : exact;
    results.summary().add("budget", budget);
    results.summary().add("cost", found.cost);
    results.summary().add("multipliers", Values{exact.multiplier});
    results.summary().add("share_at_lower", share_at(found.resource, limits, &Limits::lower_at));
    results.summary().add("share_at_upper", share_at(found.resource, limits, &Limits::upper_at));
    if (annealed) add_annealing(results, *annealed, exact);
    add_network(run, results, input,
                part == Part::nodes ? Resources{.nodes = found.resource} : Resources{.edges = found.resource},
                weights);
  });
  return exact.report;
}

SolveReport run_general(Run& run, Results& results, NetworkInput& input) {
  const Deck& deck = run.deck();
  const Network& network = input.network;
  const bool has_paths = needs_path_weights(deck, network);
  if (has_paths)
    input.network.edges["w"].assign(network.graph.edge_count(), NAN);  // so that a typo fails early
  const GeneralModel model = read_general_model(deck, network);
  std::unique_ptr<DeckPathWeights> paths;
  if (has_paths) input.network.edges["w"] = weigh_paths(run, results, network, paths);

  const auto dynamics = deck.get<std::string>("network.dynamics");
  ProgressLine line = run.progress_line("network");
  PathSettings settings = dynamics == "none" ? PathSettings{} : read_path_settings(deck, network, model);
  settings.progress = results.loop().watching(line, paths.get());
  const NetworkPath path = run.timed(Phase::solve, [&] {
    if (dynamics == "none") return general_optimum(run.comm(), network, model, settings.progress);
    if (dynamics == "least-cost" && !deck.gives("network.steps"))
      return refine_least_cost_path(run.comm(), network, model, settings);
    return (dynamics == "gradient" ? gradient_flow : least_cost_path)(run.comm(), network, model, settings);
  });

  run.timed(Phase::write, [&] {
    const Standing& last = path.history.back();
    results.summary().add("cost", last.cost);
    if (dynamics == "least-cost") results.summary().add("total_cost", path.total_cost);
    results.summary().add("multipliers", last.multipliers);
    results.summary().add("spent", last.spent);
    results.summary().add("steps", std::int64_t{path.report.iterations});
    if (dynamics != "none") add_network_path(run, results, input, model, path, settings.times);
    add_network(run, results, input, path.states.back(), network.edges.at("p"));
  });
  return path.report;
}

ExitCode run_network(Run& run) {
  refuse_stray_keys(run.deck());
  Results results(run);
  NetworkInput input = run.timed(Phase::read, [&] { return NetworkInput(run, results.summary()); });
  const bool is_general = run.deck().get<std::string>("network.model") == "general";
  return results.commit((is_general ? run_general : run_special)(run, results, input));
}

}  // namespace

Command network_command() {
  return {"network",
          "a resource on the nodes or the edges of a graph",
          {"network", "output", "checkpoint", "random", "sweep"},
          {"nodes.csv", "edges.csv", "network.graphml", "network.png", "network_nodes.png", "degree.png",
           "history.csv", "history.png", "nodes_in_time.csv", "edges_in_time.csv"},
          run_network,
          estimate_network_resources};
}

}  // namespace equipart
