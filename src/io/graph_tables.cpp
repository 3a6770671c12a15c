#include <algorithm>
#include <charconv>

#include "equipart/io/table.hpp"
#include "io/graph_builder.hpp"
#include "io/readers.hpp"

// Edge lists, with a header or without, and tables about the nodes.

namespace equipart {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string_view>;
using EndNames = std::array<std::string_view, 2>;

constexpr std::array<EndNames, 11> end_names{{{"source", "target"},
                                              {"from", "to"},
                                              {"src", "dst"},
                                              {"node1", "node2"},
                                              {"from_bus", "to_bus"},
                                              {"fbus", "tbus"},
                                              {"bus0", "bus1"},
                                              {"u", "v"},
                                              {"from_node", "to_node"},
                                              {"FNODE_", "TNODE_"},
                                              {"fromnode", "tonode"}}};

template <class Header>
const EndNames* ends_in(const Header& header) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(header, [&](std::string_view own) { return same_letters(own, name); });
  };
  const auto* found =
      std::ranges::find_if(end_names, [&](const EndNames& pair) { return has(pair[0]) && has(pair[1]); });
  return found != end_names.end() ? found : nullptr;
}

/// Those that hold numbers, or must, but for the ones that name nodes.
std::vector<std::size_t> attribute_columns(const TableReader& table, const std::vector<std::size_t>& names) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    const std::string& name = table.columns()[column];
    if (!std::ranges::contains(names, column) && !name.empty() &&
        (is_model_attribute(name) || table.holds_numbers(column)))
      columns.push_back(table.column(name));
    if (columns.size() > most_attributes)
      throw InputError("{}: there are over {} numeric attributes", table.place(), most_attributes);
  }
  return columns;
}

/// A column that no model reads may have gaps and words.
double value_in(const TableReader& table, std::size_t column) {
  if (is_model_attribute(table.columns()[column])) return table.finite_number(column);
  return could_be_number(table.text(column)) ? table.number(column).value_or(NAN) : NAN;
}

/// Runs `work` on the table's row, and puts the row's place in front of its errors.
template <class Work>
void at_row(const TableReader& table, Work work) {
  try {
    work();
  } catch (const InputError& error) {
    throw InputError("{}: {}", table.place(), error.what());
  }
}

/// What the comments at the top of one of SNAP's files declare.
std::int64_t read_preamble(const fs::path& path, GraphBuilder& builder) {
  Lines lines(path);
  std::int64_t edges = 0;
  for (auto text = lines.next(); text && text->starts_with('#'); text = lines.next()) {
    builder.file.is_directed |= text->starts_with("# Directed");
    if (Fields words;
        split_fields(*text, ' ', words) && words.size() == 5 && words[1] == "Nodes:" && words[3] == "Edges:")
      std::from_chars(words[4].data(), words[4].data() + words[4].size(), edges);
  }
  return edges;
}

/// The length of the Python literal that begins `text`, up to a `terminator` outside quotes and brackets.
std::size_t find_literal_end(std::string_view text, char terminator) {
  char quote = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      at += c == '\\' ? 1 : 0;
      if (c == quote) quote = 0;
    } else if (c == terminator && depth == 0) {
      return at;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else {
      depth += (std::string_view("([{").contains(c) ? 1 : 0) - (std::string_view(")]}").contains(c) ? 1 : 0);
    }
  }
  return text.size();
}

/// The attributes of the last edge, from the inside of the dictionary that NetworkX's write_edgelist appends.
void read_edge_dictionary(std::string_view items, GraphBuilder& builder) {
  while (!stripped(items).empty()) {
    const std::string_view item = items.substr(0, find_literal_end(items, ','));
    items.remove_prefix(std::min(item.size() + 1, items.size()));
    const std::size_t colon = find_literal_end(item, ':');
    if (colon == item.size()) throw InputError("the attribute {:.40} has no value", stripped(item));
    std::string_view value = stripped(item.substr(colon + 1), " '\"");
    if (value.starts_with("np.") && value.ends_with(')'))
      value = stripped(value.substr(value.find('(') + 1), ")");
    builder.set_on_edge(stripped(item.substr(0, colon), " '\""), value);
  }
}

/// Removes such a dictionary from the end of a line, and returns its inside.
std::optional<std::string_view> take_edge_dictionary(std::string_view& line) {
  if (!line.ends_with('}')) return std::nullopt;
  const std::size_t opening = line.ends_with("{}") && !line.contains("{'")
                                  ? line.size() - 2
                                  : std::min(line.find("{'"), line.find("{\""));
  if (opening == std::string_view::npos) return std::nullopt;
  const std::string_view items = line.substr(opening + 1, line.size() - opening - 2);
  line = line.substr(0, opening);
  return items;
}

}  // namespace

bool is_edge_table(const fs::path& path) {
  Lines lines(path);
  Fields fields;
  std::size_t comment_width = 0;  // of a header that NumPy wrote as a comment
  for (auto text = lines.next(); text && lines.number() <= 40; text = lines.next()) {
    const bool is_comment = text->starts_with('#') || text->starts_with('%');
    const std::string_view row = text->starts_with('#') ? stripped(text->substr(1)) : *text;
    if (is_blank(row) || !split_fields(row, separator_of(row), fields) || fields.size() < 2) continue;
    if (text->starts_with('#') && ends_in(std::span(fields).first(2)) != nullptr)
      comment_width = fields.size();
    if (is_comment) continue;
    if (std::exchange(comment_width, 0) == fields.size() && std::ranges::all_of(fields, could_be_number))
      return true;
    // The nodes of a list without a header may be called u and v.
    const EndNames* ends = ends_in(fields);
    if (ends != nullptr &&
        ((*ends)[0] != "u" || ((separator_of(row) == ',' || separator_of(row) == ';' || fields.size() > 2) &&
                               std::ranges::none_of(fields, could_be_number) && !row.ends_with('}'))))
      return true;
  }
  return false;
}

void read_edge_table(const fs::path& path, GraphBuilder& builder) {
  TableReader table(path);
  const EndNames* names = ends_in(table.columns());
  const std::vector ends{table.column(names != nullptr ? (*names)[0] : "source"),
                         table.column(names != nullptr ? (*names)[1] : "target")};
  const std::vector<std::size_t> columns = attribute_columns(table, ends);
  std::vector<double> values(columns.size());
  while (table.next()) {
    builder.line = table.line();
    std::ranges::transform(columns, values.begin(),
                           [&](std::size_t column) { return value_in(table, column); });
    at_row(table, [&] {
      const int source = builder.node(table.text(ends[0]));
      builder.add_edge(source, builder.node(table.text(ends[1])));
      for (std::size_t n = 0; n < columns.size(); ++n)
        builder.set_on_edge(table.columns()[columns[n]], values[n]);
    });
  }
}

void read_edge_lines(const fs::path& path, GraphBuilder& builder) {
  const std::int64_t declared = read_preamble(path, builder);
  Lines lines(path);
  Fields fields;
  NumberStyle style;
  char separator = 0;
  std::size_t width = 0;
  bool began_with_words = false;
  while (auto text = builder.next_line(lines, "#%")) {
    const auto dictionary = take_edge_dictionary(*text);
    if (separator == 0) separator = separator_of(*text);
    if (!split_fields(*text, separator, fields)) throw InputError("a quote is not closed");
    if (fields.size() == 1) split_fields(*text, ' ', fields);
    if (fields.size() < 2)
      throw InputError("an edge needs two nodes, but the line has only \"{:.40}\"", *text);
    if (builder.edges_read() < 2 && !dictionary) {
      const bool has_words = !could_be_number(fields[0]) && !could_be_number(fields[1]);
      // Such a first line could be a header or an edge.
      if (began_with_words ? !has_words : has_words && separator != ' ' && separator != '\t') {
        builder.line = began_with_words ? builder.file.edge_lines[0] : builder.line;
        throw InputError("a header must call the ends of the edges source and target");
      }
      began_with_words = has_words && width == 0;
    }
    if (width == 0) width = fields.size();
    if (fields.size() != width)
      throw InputError("the line has {} fields, and those before it {}", fields.size(), width);
    const int source = builder.node(fields[0]);
    builder.add_edge(source, builder.node(fields[1]));
    if (dictionary) read_edge_dictionary(*dictionary, builder);
    if (width == 2) continue;
    if (width > 3 && builder.edges_read() == 1)
      builder.report_skipped("the columns after the third, as no header names them", *text);
    style.learn(fields[2]);
    builder.set_on_edge("weight", style.read(fields[2]));
  }
  if (width > 3 && std::cmp_equal(builder.edges_read(), width))
    throw InputError(
        "its {0} lines of {0} fields look like an adjacency matrix; save it as a list of edges with the "
        "header source target",
        width);
  if (builder.edges_read() < declared)
    throw InputError("the file ends after {} of the {} edges that its comments declare", builder.edges_read(),
                     declared);
}

void read_node_table(const fs::path& path, GraphFile& file) {
  TableReader table(path);
  std::optional<std::size_t> names;
  for (const char* usual : {"node", "osmid", "id", "name", "bus"}) names = names ? names : table.find(usual);
  if (!names) names = table.column("node");
  const std::vector<std::size_t> columns = attribute_columns(table, {*names});
  std::vector<long> lines(file.names.size());
  while (table.next()) {
    const std::string name = table.text(*names);
    const auto node = file.names.find(name);
    if (!node) throw InputError("{}: the graph has no node \"{:.60}\"", table.place(), name);
    if (const long earlier = std::exchange(lines[*node], table.line()))
      throw InputError("{}: the node {:.60} already has a row, on line {}", table.place(), name, earlier);
    for (const std::size_t column : columns) {
      const double value = value_in(table, column);
      at_row(table, [&] { set_attribute(file.network.nodes, table.columns()[column], *node, value); });
    }
  }
  for (auto& [name, values] : file.network.nodes) values.resize(lines.size(), NAN);
}

void read_node_positions(const fs::path& path, GraphFile& file) {
  concerning(path.string(), [&] { require_readable(path); });
  Lines lines(path);
  std::array<std::vector<double>, 2> axes;
  Fields fields;
  NumberStyle style;
  while (const auto text = concerning(path.string(), [&] { return lines.next(); })) {
    if (is_blank(*text) || text->starts_with('#') || text->starts_with('%')) continue;
    concerning(fmt::format("{}:{}", path.string(), lines.number()), [&] {
      if (!split_fields(*text, separator_of(*text), fields) || fields.size() < 2)
        throw InputError("a position needs two numbers");
      for (const int axis : {0, 1}) style.learn(fields[axis]), axes[axis].push_back(style.read(fields[axis]));
    });
  }
  if (std::ssize(axes[0]) != file.names.size())
    throw InputError("{}:{}: there are {} positions for {} nodes", path.string(), lines.number(),
                     axes[0].size(), file.names.size());
  file.network.nodes["x"] = std::move(axes[0]);
  file.network.nodes["y"] = std::move(axes[1]);
}

}  // namespace equipart
