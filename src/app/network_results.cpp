#include "app/network_results.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "equipart/network/generators.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;
using Values = std::vector<double>;

/// Some thousands of the points, evenly spread through their order.
Curve dots(std::string label, const Values& x, const Values& y) {
  Curve curve{.label = std::move(label), .style = Curve::Style::dots};
  for (std::size_t n = 0; n < x.size(); n += x.size() / 5000 + 1)
    curve.x.push_back(x[n]), curve.y.push_back(y[n]);
  return curve;
}

/// With logarithmic axes where the values span decades.
Chart scatter(Labels labels, std::vector<Curve> curves) {
  const Scale x = Scale::fitting(curves[0].x);
  return {std::move(labels), std::move(curves),
          x.logarithmic ? std::optional(Scale{{x.range.low / 1.2, x.range.high * 1.2}, true}) : std::nullopt};
}

Chart histogram(Labels labels, std::span<const double> values) {
  constexpr int bins = 50;
  const double width = 1.05 * std::ranges::max(values) / bins;
  Values counts(bins);
  for (const double value : values) ++counts[std::clamp(static_cast<int>(value / width), 0, bins - 1)];
  Curve steps;
  for (int bin = 0; bin < bins; ++bin) {
    steps.x.insert(steps.x.end(), {bin * width, (bin + 1) * width});
    steps.y.insert(steps.y.end(), 2, counts[bin]);
  }
  return {std::move(labels), {steps}, {}, Scale{{0, 1.05 * std::ranges::max(counts)}}};
}

std::vector<Chart> degree_charts(const Network& network, const Resources& resources,
                                 const std::optional<DegreeLaw>& law, std::span<const double> weights,
                                 bool is_neighbourhood) {
  const Values& degrees = network.nodes.at("degree");
  std::vector<Chart> charts;
  if (!resources.nodes.empty())
    charts.push_back(
        scatter({"The resource at each node", "degree", "resource"}, {dots("", degrees, resources.nodes)}));
  if (!law) return charts;
  const auto hub = std::ranges::max_element(degrees) - degrees.begin();
  const Curve line{"degree law",
                   {1, degrees[hub]},
                   {law->predicted[hub] / degrees[hub], law->predicted[hub]},
                   Curve::Style::dashed};
  charts.push_back(scatter({"The resource on the edges of each node", "degree", "sum of the resource"},
                           {dots("nodes", degrees, law->held), line}));
  if (is_neighbourhood)
    charts.push_back(histogram({"The weights of the edges", "p at both ends, summed", "edges"}, weights));
  return charts;
}

/// The names of the attributes that place all nodes, which are made if there are none.
std::array<std::string, 2> place_nodes(Network& network) {
  const auto is_whole = [&](const std::string& name) {
    return network.nodes.contains(name) &&
           std::ranges::all_of(network.nodes[name], [](double x) { return std::isfinite(x); });
  };
  if (is_whole("lon") && is_whole("lat")) return {"lon", "lat"};
  if (!is_whole("x") || !is_whole("y")) lay_out(network);
  return {"x", "y"};
}

/// Of a large network, only the sites with the most resource.
Sketch sketch_of(Network& network, Part part, const Values& resource) {
  constexpr std::size_t most = 40000;
  const auto [x, y] = place_nodes(network);
  const auto at = [&xs = network.nodes[x], &ys = network.nodes[y]](int node) {
    return Vertex{xs[node], ys[node]};
  };
  std::vector<int> sites(resource.size());
  std::ranges::iota(sites, 0);
  Sketch sketch{part == Part::nodes ? "The resource on the nodes" : "The resource on the edges", "resource"};
  if (sites.size() > most) {
    std::ranges::nth_element(sites, sites.begin() + most, std::greater(),
                             [&](int site) { return std::pair(resource[site], site * 2654435761U); });
    sites.resize(most);
    sketch.title += fmt::format(", at the {} that have most", most);
  }
  const std::vector<Edge>& edges = network.graph.edges();
  for (const int site : sites) {
    const Edge ends = part == Part::nodes ? Edge{site, site} : edges[site];
    if (part == Part::nodes || at(ends[0]) != at(ends[1]))
      sketch.marks.push_back({at(ends[0]), at(ends[1]), resource[site]});
  }
  for (std::size_t edge = 0; part == Part::nodes && edges.size() <= most && edge < edges.size(); ++edge)
    sketch.marks.push_back({at(edges[edge][0]), at(edges[edge][1]), NAN});
  return sketch;
}

void write_on_root(const Run& run, Results& results, const std::string& name,
                   const std::function<void(const fs::path&)>& write) {
  const fs::path path = results.stage(name);
  run.comm().on_root([&] { write(path); });
}

}  // namespace

void add_network(const Run& run, Results& results, NetworkInput& input, const Resources& resources,
                 std::span<const double> weights) {
  Network& network = input.network;
  const auto model = run.deck().get<std::string>("network.model");
  GraphColumns of_nodes, of_edges{{"weight", weights}};
  for (const std::string name : {"degree", model == "nodes" ? "gamma" : "p", "x", "y", "lon", "lat"}) {
    if (network.nodes.contains(name)) of_nodes.emplace_back(name, network.nodes[name]);
  }
  if (!resources.nodes.empty()) of_nodes.emplace_back("resource", resources.nodes);
  std::optional<DegreeLaw> law;
  if (!resources.edges.empty()) {
    law.emplace(network.graph, resources.edges);
    results.summary().add("degree_law_error", law->error);
    of_edges.emplace_back("resource", resources.edges);
    of_nodes.insert(of_nodes.end(), {{"edge_resource", law->held}, {"degree_law", law->predicted}});
  }
  if (input.has_lengths) of_edges.emplace_back("length", network.edges["length"]);
  write_on_root(run, results, "nodes.csv",
                [&](const fs::path& path) { write_node_table(path, input.names, of_nodes); });
  write_on_root(run, results, "edges.csv",
                [&](const fs::path& path) { write_edge_table(path, network.graph, input.names, of_edges); });
  write_on_root(run, results, "network.graphml", [&](const fs::path& path) {
    write_graphml(path, network.graph, input.names, of_nodes, of_edges);
  });

  if (!results.wants_plots()) return;
  results.plot("degree", degree_charts(network, resources, law, weights, model == "neighbourhood"));
  const auto draw = [&](const std::string& name, Part part, const Values& resource) {
    if (!resource.empty())
      results.draw(name,
                   [&](const fs::path& path) { plot_sketch(path, sketch_of(network, part, resource)); });
  };
  draw("network", Part::edges, resources.edges);
  draw(resources.edges.empty() ? "network" : "network_nodes", Part::nodes, resources.nodes);
}

void add_annealing(Results& results, const AnnealedSpread& annealed, const Spread& exact) {
  results.summary().add("exact_cost", exact.cost);
  results.summary().add("excess_cost", annealed.best.cost / exact.cost - 1);
  std::string table = "step,cost\n";
  Values excess;
  for (std::size_t n = 0; n < annealed.steps.size(); ++n) {
    table += fmt::format("{},{}\n", annealed.steps[n], annealed.costs[n]);
    excess.push_back(annealed.costs[n] / exact.cost - 1);
  }
  results.write_text("history.csv", table);
  if (!results.wants_plots()) return;
  const Curve least{
      "exact optimum", {0, annealed.steps.back()}, {exact.cost, exact.cost}, Curve::Style::dashed};
  results.plot("history", {{{"Simulated annealing", "transfers tried", "cost"},
                            {{"annealing", annealed.steps, annealed.costs}, least}},
                           {{"Above the optimum", "transfers tried", "cost / optimum - 1"},
                            {{"", annealed.steps, excess}}}});
}

void add_network_path(const Run& run, Results& results, const NetworkInput& input, const GeneralModel& model,
                      const NetworkPath& path, const Values& times) {
  std::string table = "time,cost";
  Curve costs;
  std::vector<Curve> spent;
  spent.reserve(model.constraints.size());
  for (const NetworkConstraint& constraint : model.constraints) spent.push_back({constraint.text});
  for (const char* name : {"spent", "multiplier"}) {
    for (std::size_t n = 0; n < spent.size(); ++n) table += fmt::format(",{}_{}", name, n + 1);
  }
  for (const Standing& now : path.history) {
    Values row{now.time, now.cost};
    for (const Values* values : {&now.spent, &now.multipliers}) row.append_range(*values);
    table += fmt::format("\n{}", fmt::join(row, ","));
    costs.x.push_back(now.time), costs.y.push_back(now.cost);
    for (std::size_t n = 0; n < spent.size(); ++n)
      spent[n].x.push_back(now.time), spent[n].y.push_back(now.spent[n]);
  }
  results.write_text("history.csv", table + "\n");
  if (results.wants_plots()) {
    std::vector<Chart> charts{{{"The cost at each time", "t", "cost"}, {costs}}};
    if (!spent.empty()) charts.push_back({{"The sums of the constraints", "t", "sum"}, spent});
    results.plot("history", charts);
  }

  for (const auto part : {&Resources::nodes, &Resources::edges}) {
    Values when, resource;
    for (std::size_t n = 0; n < path.states.size(); ++n) {
      resource.append_range(path.states[n].*part);
      when.resize(resource.size(), std::min(times[n], path.history.back().time));
    }
    if (resource.empty()) continue;
    const GraphColumns columns{{"time", when}, {"resource", resource}};
    const bool on_nodes = part == &Resources::nodes;
    write_on_root(run, results, on_nodes ? "nodes_in_time.csv" : "edges_in_time.csv",
                  [&](const fs::path& file) {
                    on_nodes ? write_node_table(file, input.names, columns)
                             : write_edge_table(file, input.network.graph, input.names, columns);
                  });
  }
}

}  // namespace equipart
