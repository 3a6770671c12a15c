#include "app/network_inputs.hpp"

#include <utf8proc.h>

#include <memory>
#include <numeric>

#include "app/network_models.hpp"
#include "equipart/network/generators.hpp"
#include "equipart/numerics/random.hpp"
#include "equipart/runtime/memory.hpp"
#include "network/requirements.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;
using Values = std::vector<double>;

Network generate(const Deck& deck) {
  const auto kind = deck.get<std::string>("network.generator");
  const double degree = deck.find<double>("network.degree").value_or(kind == "roads" ? 2.7 : 4);
  std::vector<int> size;
  double nodes = 1;
  for (const double side : deck.get<Values>("network.size"))
    size.push_back(static_cast<int>(std::clamp(side, 0.0, 2e9))), nodes *= side;
  return deck.about("network.generator", [&] {
    require_memory(MPI_COMM_SELF, nodes * (200 + 60 * degree), "the graph");
    if (kind == "lattice") return lattice_graph(size);
    if (kind == "roads") return road_graph(size, degree, deck.seed());
    if (size.size() != 1) throw InputError("network.size must be one number, that of the nodes");
    return (kind == "random" ? random_graph : scale_free_graph)(size[0], degree, deck.seed());
  });
}

/// A name in one of Unicode's normal forms.
std::string in_form(utf8proc_uint8_t* (*form)(const utf8proc_uint8_t*), const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> text(
      form(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), std::free);
  return text ? reinterpret_cast<const char*>(text.get()) : name;
}

/// A node that is spelt in two ways would quietly become two. Some identifiers do differ only in their case.
void check_spellings(const Run& run, const fs::path& path, const NodeNames& names) {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  bool are_numbers = true;
  for (int node = 0; node < names.size() && are_numbers; ++node)
    are_numbers = std::ranges::all_of(names[node], is_digit);
  NodeNames plain;
  std::vector<int> first_spellings;
  for (int node = 0, noticed = 0; node < names.size() && !are_numbers; ++node) {
    std::string name = in_form(utf8proc_NFKC_Casefold, names[node]);
    if (name.ends_with(".0") || name.ends_with('.')) name.resize(name.rfind('.'));
    const int number = plain.insert(name);
    if (number == std::ssize(first_spellings)) first_spellings.push_back(node);
    if (first_spellings[number] == node) continue;
    const std::string both = fmt::format(R"({} has the nodes "{:.60}" and "{:.60}")", path.string(),
                                         names[first_spellings[number]], names[node]);
    if (std::ranges::all_of(name, is_digit)) throw InputError("{}; write each number in one way", both);
    if (in_form(utf8proc_NFC, names[first_spellings[number]]) == in_form(utf8proc_NFC, names[node]))
      throw InputError("{}, which encode an accent in two ways; copy one over the other", both);
    if (noticed++ == 0) run.notice(both + ", which count as two");
  }
}

GraphFile read_listed_graph(const Run& run) {
  const Deck& deck = run.deck();
  GraphFile file;
  if (deck.gives("network.generator")) {
    file.network = generate(deck);
    file.names = NodeNames::numbers(0, file.network.graph.node_count());
  } else {
    const auto path = deck.get<fs::path>("network.file");
    file = read_graph(path, deck.find<std::string>("network.format").value_or(graph_format_of(path)));
    check_spellings(run, path, file.names);
    if (file.skipped_count > 0) {
      run.notice(fmt::format("{}: {} item(s) were skipped, and are listed in summary.json; the first is {}",
                             path.string(), file.skipped_count, file.skipped.front()));
    }
  }
  if (file.network.graph.edge_count() == 0)
    throw InputError("{}: the graph has no edges",
                     deck.describe(deck.gives("network.file") ? "network.file" : "network.generator"));
  if (const auto path = deck.find<fs::path>("network.positions")) read_node_positions(*path, file);
  if (const auto path = deck.find<fs::path>("network.nodes")) {
    read_node_table(*path, file);
    if (file.network.nodes.empty())
      throw InputError("{} has no rows, or no column of numbers", path->string());
  }
  return file;
}

Values uniform_draws(const Deck& deck, Part part, int count) {
  Random random(deck.seed(), 1'000'000'001 + static_cast<int>(part));
  Values draws(count);
  std::ranges::generate(draws, [&] { return random.uniform(); });
  return draws;
}

/// Sets an attribute of the listed graph to the key's formula. Without one it stays as it is, or becomes 1.
/// Returns whether it was given in either way. If it is needed, every value must meet the requirement.
bool settle(const Deck& deck, GraphFile& file, Part part, const std::string& name, std::string_view key,
            bool is_needed, Requirement requirement) {
  Attributes& attributes = part == Part::nodes ? file.network.nodes : file.network.edges;
  const auto text = deck.find<std::string>(key);
  if (!text && !attributes.contains(name)) {
    attributes[name].assign(count_of(file.network.graph, part), 1);
    return false;
  }
  if (text) {
    Values values = deck.about(key, [&] {
      return sample(file.network, part, Formula::parse(*text, attribute_names(file.network, part)));
    });
    attributes[name] = std::move(values);
  }
  const Values& values = attributes[name];
  const auto site = static_cast<int>(std::ranges::find_if_not(values, requirement.holds) - values.begin());
  if (!is_needed || site == std::ssize(values)) return true;
  std::string place =
      text ? deck.describe(key)
           : deck.get<fs::path>(deck.gives("network.nodes") ? "network.nodes" : "network.file").string();
  if (part == Part::edges && !file.edge_lines.empty())
    place = fmt::format("{}:{}", deck.get<fs::path>("network.file").string(), file.edge_lines[site]);
  const Edge ends = file.network.graph.edges()[part == Part::edges ? site : 0];
  const std::string subject = part == Part::nodes ? fmt::format("the node {:.60}", file.names[site])
                                                  : fmt::format("the edge from {:.60} to {:.60}",
                                                                file.names[ends[0]], file.names[ends[1]]);
  if (std::isnan(values[site])) throw InputError("{}: {} has no {}", place, subject, name);
  throw InputError("{}: the {} of {} is {}; it must be {}", place, name, subject, values[site],
                   requirement.words);
}

void scale_to_one(Values& p, bool is_needed, std::string_view sites) {
  const double sum = std::reduce(p.begin(), p.end());
  if (is_needed && !positive.holds(sum)) throw InputError("p sums to {} over the {}", sum, sites);
  for (double& value : p) value /= sum;
}

/// Their p add up, and of anything else the least counts.
void merge_parallel_edges(Network& network, Merged merged) {
  network.graph = std::move(merged.graph);
  if (network.graph.edge_count() == std::ssize(merged.edge_of)) return;
  for (auto& [name, values] : network.edges) {
    Values joined(network.graph.edge_count(), name == "p" ? 0 : NAN);
    for (std::size_t edge = 0; edge < values.size(); ++edge) {
      double& value = joined[merged.edge_of[edge]];
      value = name == "p" ? value + values[edge] : std::fmin(value, values[edge]);
    }
    values = std::move(joined);
  }
}

void broadcast(const Comm& comm, Network& network) {
  if (comm.size() == 1) return;
  std::vector<Edge> edges = network.graph.edges();
  comm.broadcast(edges);
  const int nodes = comm.max(network.graph.node_count());
  if (!comm.is_root()) network.graph = Graph(nodes, std::move(edges));
  for (Attributes* attributes : {&network.nodes, &network.edges}) {
    auto own = attributes->begin();
    for (int left = comm.max(static_cast<int>(attributes->size())); left > 0; --left)
      comm.broadcast((*attributes)[comm.first_text(comm.is_root() ? own++->first : "")]);
  }
}

}  // namespace

NetworkInput::NetworkInput(const Run& run, Summary& summary) {
  const Deck& deck = run.deck();
  const auto model = deck.get<std::string>("network.model");
  run.comm().on_root([&] {
    GraphFile file = read_listed_graph(run);
    const bool has_paths = needs_path_weights(deck, file.network),
               at_nodes = model == "neighbourhood" || has_paths,
               on_edges = model == "nodes" || model == "general";
    Merged merged(file.network.graph);
    const int nodes = merged.graph.node_count(), edges = merged.graph.edge_count(),
              listed = file.network.graph.edge_count();
    Values& degrees = file.network.nodes["degree"] = Values(nodes);
    for (int node = 0; node < nodes; ++node) degrees[node] = merged.graph.degree(node);
    file.network.nodes.try_emplace("random", uniform_draws(deck, Part::nodes, nodes));
    file.network.edges.try_emplace("random", uniform_draws(deck, Part::edges, listed));

    const bool has_node_p = settle(deck, file, Part::nodes, "p", "network.node_p", at_nodes, not_negative);
    settle(deck, file, Part::nodes, "gamma", "network.gamma", model == "nodes", not_negative);
    const bool has_edge_p = settle(deck, file, Part::edges, "p", "network.edge_p", on_edges, not_negative);
    has_lengths = settle(deck, file, Part::edges, "length", "network.length", has_paths, positive);
    if (model == "nodes" && has_node_p && !has_edge_p)
      run.notice(
          "the model nodes has its events on edges, so the nodes' p is not used; network.edge_p=p_i+p_j "
          "would use it");
    if (!on_edges && has_edge_p && !has_node_p)
      run.notice(fmt::format("the model {} has its events at nodes, so the edges' p is not used", model));

    network = std::move(file.network);
    names = std::move(file.names);
    merge_parallel_edges(network, std::move(merged));
    if (!has_edge_p) network.edges["p"].assign(edges, 1);
    scale_to_one(network.nodes["p"], at_nodes, "nodes");
    scale_to_one(network.edges["p"], on_edges, "edges");

    summary.add("model", model);
    summary.add("nodes", std::int64_t{nodes});
    summary.add("edges", std::int64_t{edges});
    summary.add("components", std::int64_t{Components(network.graph).count()});
    summary.add("directions_dropped", file.is_directed);
    summary.add("parallel_edges_merged", std::int64_t{listed - edges});
    summary.add("loops_dropped", file.loops);
    if (file.out_of_service > 0) summary.add("lines_out_of_service", file.out_of_service);
    if (file.skipped_count > 0) summary.add("skipped", file.skipped);
    if (has_paths) summary.add("distance", has_lengths ? "length" : "hops");
  });
  has_lengths = run.comm().any(has_lengths);
  broadcast(run.comm(), network);
}

}  // namespace equipart
