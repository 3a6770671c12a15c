#pragma once

#include <filesystem>
#include <optional>

#include "equipart/space/graph.hpp"

// All of this works on one rank. The readers throw InputError, naming the file and the line.

namespace equipart {

/// Distinct names, numbered as they come.
class NodeNames {
 public:
  /// first, first + 1, ...
  static NodeNames numbers(int first, int count);

  int size() const { return static_cast<int>(names_.size()); }
  const std::string& operator[](int node) const { return names_[node]; }
  /// The name's number, which is size() before the call if it is new.
  int insert(std::string_view name);
  /// The first call may take as long as the inserts would have.
  std::optional<int> find(std::string_view name);

 private:
  struct Slot {
    std::uint32_t hash = 0;
    int node = -1;
  };
  Slot& slot_for(std::string_view name);

  std::vector<std::string> names_;
  std::vector<Slot> slots_;
};

/// A graph as a file lists it, but without its loops. Parallel edges are still apart.
struct GraphFile {
  Network network{};
  NodeNames names{};
  std::vector<long> edge_lines{};
  bool is_directed = false;  ///< as the file declares
  std::int64_t loops = 0, out_of_service = 0;
  std::vector<std::string> skipped{};  ///< the first 20 things that could not be used, as "line 7: ..."
  std::int64_t skipped_count = 0;
};

/// "edges", "gml", "graphml", "mtx", "metis" or "matpower", by the file's extension.
[[nodiscard]] std::string graph_format_of(const std::filesystem::path& path);

[[nodiscard]] GraphFile read_graph(const std::filesystem::path& path, std::string_view format);

/// Takes the numeric columns of a table, whose column `node` names nodes, as their attributes.
void read_node_table(const std::filesystem::path& path, GraphFile& file);

/// Takes the nodes' x and y from a file with a line of two numbers for each, in their order.
void read_node_positions(const std::filesystem::path& path, GraphFile& file);

/// Named values at each node, or at each edge.
using GraphColumns = std::vector<std::pair<std::string, std::span<const double>>>;

// These throw OutputError.

/// The columns follow `node`, or `source` and `target`. If they are several times as long as there are sites,
/// the sites repeat.
void write_node_table(const std::filesystem::path& path, const NodeNames& names, const GraphColumns& columns);
void write_edge_table(const std::filesystem::path& path, const Graph& graph, const NodeNames& names,
                      const GraphColumns& columns);
void write_graphml(const std::filesystem::path& path, const Graph& graph, const NodeNames& names,
                   const GraphColumns& of_nodes, const GraphColumns& of_edges);

}  // namespace equipart
