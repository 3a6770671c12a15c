#include <algorithm>

#include "io/graph_builder.hpp"

// The formats that list a graph as rows of numbers: Matrix Market and METIS.

namespace equipart {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string_view>;

}  // namespace

void split_numeric_row(std::string_view text, std::size_t min_count, std::vector<std::string_view>& fields) {
  if (!split_fields(text, ' ', fields) || fields.size() < min_count)
    throw InputError("the line needs {} numbers, but is \"{:.60}\"", min_count, text);
}

std::optional<double> parse_fortran_number(std::string_view field) {
  if (const auto value = plain_number(field)) return value;
  std::string respelled(field);
  std::ranges::replace_if(respelled, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return plain_number(respelled);
}

double read_matrix_entry(std::string_view field) {
  if (const auto value = parse_fortran_number(field)) return *value;
  throw InputError("\"{:.40}\" is not a number", field);
}

void read_matrix_market(const fs::path& path, GraphBuilder& builder) {
  Lines lines(path);
  Fields fields;
  split_fields(builder.next_line(lines, "").value_or(""), ' ', fields);
  if (fields.size() < 5 || !same_letters(stripped(fields[0], "%"), "MatrixMarket") ||
      !same_letters(fields[2], "coordinate"))
    throw InputError(
        "it must begin with %%MatrixMarket matrix coordinate, the kind of entries and the symmetry");
  const bool has_values = !same_letters(fields[3], "pattern"),
             is_complex = same_letters(fields[3], "complex");
  builder.file.is_directed = same_letters(fields[4], "general");

  split_numeric_row(builder.next_line(lines, "%").value_or(""), 3, fields);
  const std::int64_t rows = count_in(fields[0], "the rows"), entries = count_in(fields[2], "the entries");
  if (rows != count_in(fields[1], "the columns"))
    throw InputError("a graph's matrix is square, but this is {} by {}", rows, fields[1]);
  builder.number_nodes(rows);
  while (const auto text = builder.next_line(lines, "%")) {
    if (builder.edges_read() == entries)
      throw InputError("there are more than the {} entries that it declares", entries);
    split_numeric_row(*text, is_complex ? 4 : (has_values ? 3 : 2), fields);
    builder.add_edge(builder.numbered_node(fields[0]), builder.numbered_node(fields[1]));
    if (!has_values) continue;
    const double real = read_matrix_entry(fields[2]);
    builder.set_on_edge("weight", is_complex ? std::hypot(real, read_matrix_entry(fields[3])) : real);
  }
  if (builder.edges_read() < entries)
    throw InputError("the file ends after {} of its {} entries", builder.edges_read(), entries);
}

void read_metis(const fs::path& path, GraphBuilder& builder) {
  Lines lines(path);
  Fields fields;
  split_numeric_row(builder.next_line(lines, "%").value_or(""), 2, fields);
  const std::int64_t nodes = count_in(fields[0], "the nodes"), edges = count_in(fields[1], "the edges");
  // The digits of the format say whether there are sizes of nodes, weights of nodes, and weights of edges.
  const std::int64_t format = fields.size() > 2 ? count_in(fields[2], "the format") : 0;
  const std::size_t sizes = format / 100 % 10, stride = format % 10 != 0 ? 2 : 1,
                    weights = format / 10 % 10 == 0
                                  ? 0
                                  : (fields.size() > 3 ? count_in(fields[3], "the count of weights") : 1);
  builder.number_nodes(nodes);

  int node = 0;
  std::uint64_t unanswered = 0;  // a hash of the edges that only one end has listed
  for (auto text = lines.next(); text; text = lines.next()) {
    builder.line = lines.number();
    if (text->starts_with('%') || (node == nodes && is_blank(*text))) continue;
    if (node == nodes) throw InputError("there are lines for more than the {} nodes that it declares", nodes);
    split_numeric_row(*text, sizes + weights, fields);
    if ((fields.size() - sizes - weights) % stride != 0) throw InputError("the last neighbour has no weight");
    if (weights > 1 && node == 0) builder.report_skipped("the weights of each node after its first", *text);
    if (weights > 0) builder.set_on_node(node, "weight", fields[sizes]);
    for (std::size_t at = sizes + weights; at < fields.size(); at += stride) {
      const int other = builder.numbered_node(fields[at]);
      const std::uint64_t pair =
          (std::uint64_t{1} * nodes * std::min(node, other) + std::max(node, other)) * 0x9e3779b97f4a7c15;
      if (other != node) unanswered += (other > node ? 1 : -1) * (pair ^ pair >> 31);
      if (other < node) continue;
      builder.add_edge(node, other);
      if (stride == 2) builder.set_on_edge("weight", read_matrix_entry(fields[at + 1]));
    }
    ++node;
  }
  if (unanswered == 0 && builder.edges_read() == edges) return;
  if (node < nodes) throw InputError("the file ends after {} of its {} nodes", node, nodes);
  if (unanswered != 0)
    throw InputError(
        "some edge is listed by only one of its ends, so the file is cut short or not symmetric");
  throw InputError("it declares {} edges, but lists {}", edges, builder.edges_read());
}

}  // namespace equipart
