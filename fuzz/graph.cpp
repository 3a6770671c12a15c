#include "equipart/io/graph_file.hpp"
#include "equipart/runtime/error.hpp"
#include "harness.hpp"

namespace equipart {
namespace {

void check_sizes(const GraphFile& file) {
  const Graph& graph = file.network.graph;
  fuzz::expect(file.names.size() == graph.node_count(), "each node has a name");
  fuzz::expect(std::ssize(file.edge_lines) == graph.edge_count(), "each edge has a line");
  for (const auto& [name, values] : file.network.nodes)
    fuzz::expect(std::ssize(values) == graph.node_count(), "each node has each attribute");
  for (const auto& [name, values] : file.network.edges)
    fuzz::expect(std::ssize(values) == graph.edge_count(), "each edge has each attribute");
}

void check_round_trip(const GraphFile& file) {
  const std::filesystem::path path = fuzz::file_with("");
  write_graphml(path, file.network.graph, file.names, {}, {});
  try {
    const GraphFile again = read_graph(path, "graphml");
    fuzz::expect(again.network.graph.edges() == file.network.graph.edges(), "GraphML keeps the edges");
    for (int node = 0; node < file.names.size(); ++node)
      fuzz::expect(again.names[node] == file.names[node], "GraphML keeps the names");
  } catch (const InputError& error) {
    fuzz::expect(false, fmt::format("written GraphML can be read: {}", error.what()));
  }
}

}  // namespace

/// The first line names a format, or "nodes" or "positions" for a file about the nodes a, b and c.
void fuzz::try_input(std::string_view text) {
  const auto [format, content] = cut(text, '\n');
  const bool is_about_nodes = format == "nodes" || format == "positions";
  GraphFile file =
      is_about_nodes ? read_graph(file_with("a b\nb c\n"), "edges") : read_graph(file_with(content), format);
  if (is_about_nodes) (format == "nodes" ? read_node_table : read_node_positions)(file_with(content), file);
  check_sizes(file);
  check_round_trip(file);
}

}  // namespace equipart
