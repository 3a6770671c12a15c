#include "equipart/network/attributes.hpp"

#include <algorithm>

#include "equipart/space/measure.hpp"

namespace equipart {

int count_of(const Graph& graph, Part part) {
  return part == Part::nodes ? graph.node_count() : graph.edge_count();
}

std::vector<std::string> attribute_names(const Network& network, Part part) {
  std::vector<std::string> names;
  for (const auto& entry : part == Part::nodes ? network.nodes : network.edges) names.push_back(entry.first);
  if (part == Part::nodes) return names;
  for (const auto& entry : network.nodes) names.insert(names.end(), {entry.first + "_i", entry.first + "_j"});
  return names;
}

bool tells_ends_apart(const std::vector<Formula>& formulas) {
  return std::ranges::any_of(formulas, [](const Formula& formula) {
    return std::ranges::any_of(formula.variables(), [](const std::string& name) {
      return name.ends_with("_i") || name.ends_with("_j");
    });
  });
}

std::vector<double> attribute_values(const Network& network, Part part, std::string_view name,
                                     std::int64_t first, std::int64_t count, int ways) {
  std::vector<double> values(count);
  if (part == Part::nodes) {
    std::copy_n(network.nodes.find(name)->second.begin() + first, count, values.begin());
  } else if (const auto own = network.edges.find(name); own != network.edges.end()) {
    for (std::int64_t n = 0; n < count; ++n) values[n] = own->second[(first + n) / ways];
  } else {
    const std::vector<double>& at_nodes = network.nodes.find(name.substr(0, name.size() - 2))->second;
    const int end = name.ends_with('j') ? 1 : 0;
    for (std::int64_t n = 0; n < count; ++n)
      values[n] = at_nodes[network.graph.edges()[(first + n) / 2][(first + n + end) % 2]];
  }
  return values;
}

std::vector<double> sample(const Network& network, Part part, const Formula& formula) {
  const int ways = part == Part::edges && tells_ends_apart({formula}) ? 2 : 1;
  std::vector<double> values(count_of(network.graph, part), formula.constant().value_or(0));
  if (formula.constant()) return values;
  const std::vector<std::string>& names = formula.variables();
  Program program({formula}, names);
  std::vector<Batch> inputs(names.size());
  for_each_batch(ways * values.size(), [&](std::size_t first, int count) {
    for (int slot = 0; slot < std::ssize(names); ++slot) {
      std::ranges::copy(
          attribute_values(network, part, names[slot], static_cast<std::int64_t>(first), count, ways),
          inputs[slot].begin());
      program.bind(slot, inputs[slot].data());
    }
    program.run(count);
    for (int n = 0; n < count; ++n) values[(first + n) / ways] += program.output(0)[n] / ways;
  });
  return values;
}

}  // namespace equipart
