#include "io/graph_builder.hpp"

#include <cpl_string.h>

#include <algorithm>
#include <bit>

#include "equipart/runtime/memory.hpp"
#include "io/readers.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

double number_in(std::string_view attribute, std::string_view text) {
  const auto value = plain_number(stripped(text, " \t\r\n"));
  if (!value && is_model_attribute(attribute))
    throw InputError("{} is \"{:.40}\", which is not a number", attribute, text);
  return value.value_or(NAN);
}

/// A name is written to XML, which has no way to spell some characters.
void require_text(std::string_view name) {
  if (CPLIsUTF8(name.data(), static_cast<int>(name.size())) == 0)
    throw InputError("a node's name is not in UTF-8; save the file as that");
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  if (std::ranges::any_of(name, is_control) || name.contains("\uFFFE") || name.contains("\uFFFF"))
    throw InputError("a node's name has a control character");
}

bool starts_as_xml(const fs::path& path) {
  GraphBuilder unused;
  Lines lines(path);
  const std::string_view line = unused.next_line(lines, "").value_or("");
  return line.starts_with("<?xml") || line.starts_with("<graphml");
}

}  // namespace

NodeNames NodeNames::numbers(int first, int count) {
  NodeNames all;
  all.names_.reserve(count);
  for (int n = 0; n < count; ++n) all.names_.push_back(std::to_string(first + n));
  return all;
}

/// Open addressing, as a node-based map takes most of the time of reading a large graph.
NodeNames::Slot& NodeNames::slot_for(std::string_view name) {
  if (slots_.size() < 2 * names_.size() + 2) {
    slots_.assign(std::bit_ceil(4 * names_.size() + 4), {});
    for (int node = 0; node < size(); ++node) slot_for(names_[node]).node = node;
  }
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.node < 0) slot.hash = hash;
    if (slot.node < 0 || (slot.hash == hash && names_[slot.node] == name)) return slot;
  }
}

int NodeNames::insert(std::string_view name) {
  Slot& slot = slot_for(name);
  if (slot.node < 0) slot.node = size(), names_.emplace_back(name);
  return slot.node;
}

std::optional<int> NodeNames::find(std::string_view name) {
  const int node = slot_for(name).node;
  return node >= 0 ? std::optional(node) : std::nullopt;
}

bool is_model_attribute(std::string_view name) {
  return same_letters(name, "p") || same_letters(name, "gamma") || same_letters(name, "length");
}

void set_attribute(Attributes& attributes, std::string_view name, std::size_t site, double value) {
  if (std::isnan(value)) return;
  for (const std::string_view usual : {"p", "gamma", "length", "x", "y", "lon", "lat"}) {
    if (same_letters(name, usual)) name = usual;
  }
  if (value < 0 && is_model_attribute(name))
    throw InputError("{} is {}; it must not be negative", name, value);
  auto column = attributes.find(name);
  if (column == attributes.end()) column = attributes.emplace(name, 0).first;
  if (attributes.size() > most_attributes)
    throw InputError("there are over {} numeric attributes", most_attributes);
  if (column->second.size() <= site) column->second.resize(site + 1, NAN);
  column->second[site] = value;
}

std::int64_t count_in(std::string_view field, std::string_view what) {
  const double value = plain_number(field).value_or(NAN);
  if (!(value >= 0 && value < 1e18 && value == std::floor(value)))
    throw InputError("{} must be a whole number, not \"{:.40}\"", what, field);
  return static_cast<std::int64_t>(value);
}

int GraphBuilder::node(std::string_view name) {
  if (name.empty()) throw InputError("a node's name is missing");
  const int known = file.names.size(), number = file.names.insert(name);
  if (number == known) require_text(name);
  if (number >= Graph::most_nodes) throw InputError("there are over {} nodes", Graph::most_nodes);
  return number;
}

int GraphBuilder::declare_node(std::string_view name) {
  const int number = node(name);
  is_declared_.resize(file.names.size());
  if (is_declared_[number]) throw InputError("the node {:.60} is listed twice", name);
  is_declared_[number] = true;
  return number;
}

void GraphBuilder::number_nodes(std::int64_t count) {
  if (count > Graph::most_nodes)
    throw InputError("it declares {} nodes, and the limit is {}", count, Graph::most_nodes);
  require_memory(MPI_COMM_SELF, 150.0 * static_cast<double>(count),
                 fmt::format("a graph of {} nodes", count));
  file.names = NodeNames::numbers(1, static_cast<int>(count));
}

int GraphBuilder::numbered_node(std::string_view field) const {
  const std::int64_t number = count_in(field, "a node");
  if (number < 1 || number > file.names.size())
    throw InputError("there is no node {}; they are numbered from 1 to {}", number, file.names.size());
  return static_cast<int>(number - 1);
}

void GraphBuilder::add_edge(int source, int target) {
  if (edges_read() == Graph::most_edges) throw InputError("there are over {} edges", Graph::most_edges);
  edges_.push_back({source, target});
  file.edge_lines.push_back(line);
}

void GraphBuilder::set_on_node(int node, std::string_view attribute, std::string_view text) {
  set_attribute(file.network.nodes, attribute, node, number_in(attribute, text));
}
void GraphBuilder::set_on_edge(std::string_view attribute, std::string_view text) {
  set_on_edge(attribute, number_in(attribute, text));
}
void GraphBuilder::set_on_edge(std::string_view attribute, double value) {
  set_attribute(file.network.edges, attribute, edges_.size() - 1, value);
}

void GraphBuilder::label(int node, std::string_view text) {
  require_text(text);
  labels_.resize(file.names.size());
  labels_[node] = text;
}

void GraphBuilder::report_skipped(std::string_view reason, std::string_view text) {
  if (++file.skipped_count <= 20)
    file.skipped.push_back(fmt::format("line {}: {}: {:.80}", line, reason, text));
}

std::optional<std::string_view> GraphBuilder::next_line(Lines& lines, std::string_view comment_marks) {
  for (auto text = lines.next(); text; text = lines.next()) {
    line = lines.number();
    if (!is_blank(*text) && !comment_marks.contains(stripped(*text)[0])) return stripped(*text);
  }
  return std::nullopt;
}

GraphFile GraphBuilder::finish() {
  const int nodes = file.names.size();
  for (std::size_t edge = 0; edge < edges_.size() && !is_declared_.empty(); ++edge) {
    line = file.edge_lines[edge];
    for (const std::size_t end : edges_[edge]) {
      if (end >= is_declared_.size() || !is_declared_[end])
        throw InputError("an edge ends at {:.60}, which is not among the nodes",
                         file.names[static_cast<int>(end)]);
    }
  }
  NodeNames labels;
  for (const std::string& text : labels_) {
    if (!text.empty()) labels.insert(text);
  }
  if (labels.size() == nodes) file.names = std::move(labels);

  const auto drop_loops = [&](auto& values) {
    std::size_t kept = 0;
    for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
      if (edges_[edge][0] != edges_[edge][1]) values[kept++] = values[edge];
    }
    values.resize(kept);
  };
  for (auto& [name, values] : file.network.nodes) values.resize(nodes, NAN);
  for (auto& [name, values] : file.network.edges) values.resize(edges_.size(), NAN), drop_loops(values);
  drop_loops(file.edge_lines);
  file.loops = static_cast<std::int64_t>(std::erase_if(edges_, [](Edge ends) { return ends[0] == ends[1]; }));
  file.network.graph = Graph(nodes, std::move(edges_));
  return std::move(file);
}

std::string graph_format_of(const fs::path& path) {
  static const std::map<std::string, std::string> formats{
      {".gml", "gml"},     {".graphml", "graphml"}, {".xml", "graphml"}, {".mtx", "mtx"},
      {".graph", "metis"}, {".metis", "metis"},     {".m", "matpower"}};
  const auto found = formats.find(CPLString(path.extension()).tolower());
  return found != formats.end() ? found->second : "edges";
}

GraphFile read_graph(const fs::path& path, std::string_view format) {
  static const std::map<std::string_view, void (*)(const fs::path&, GraphBuilder&)> readers{
      {"edges", read_edge_lines},  {"gml", read_gml},     {"graphml", read_graphml},
      {"mtx", read_matrix_market}, {"metis", read_metis}, {"matpower", read_matpower}};
  if (!readers.contains(format)) throw InputError("there is no graph format {}", format);
  const bool is_table = concerning(path.string(), [&] {
    require_readable(path);
    // OSMnx's GraphML often has the ending .gml.
    if ((format == "gml" || format == "edges") && starts_as_xml(path)) format = "graphml";
    return format == "edges" && is_edge_table(path);
  });
  GraphBuilder builder;
  if (is_table) read_edge_table(path, builder);
  try {
    if (!is_table) readers.at(format)(path, builder);
    return builder.finish();
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", path.string(), std::max(builder.line, 1L), error.what());
  }
}

}  // namespace equipart
