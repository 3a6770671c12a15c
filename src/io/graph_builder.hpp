#pragma once

#include "equipart/io/graph_file.hpp"
#include "equipart/runtime/error.hpp"
#include "io/text_fields.hpp"

namespace equipart {

/// Of the nodes, and again of the edges. Only numeric ones count.
constexpr std::size_t most_attributes = 100;

/// What the reader of a format has found so far. It and the readers throw InputError without the place, which
/// is `line`.
class GraphBuilder {
 public:
  /// Adds it if it is new.
  int node(std::string_view name);
  /// For a format in which each node has an entry, before or after the edges that name it.
  int declare_node(std::string_view name);
  /// For one whose nodes are 1, 2, ...
  void number_nodes(std::int64_t count);
  /// The node that a field gives by such a number.
  int numbered_node(std::string_view field) const;
  void add_edge(int source, int target);
  std::int64_t edges_read() const { return std::ssize(edges_); }

  /// Text that is no number is passed over, unless the attribute is one that the models read.
  void set_on_node(int node, std::string_view attribute, std::string_view text);
  void set_on_edge(std::string_view attribute, std::string_view text);
  void set_on_edge(std::string_view attribute, double value);
  /// If every node gets one, and no two the same, these become the names.
  void label(int node, std::string_view text);

  /// Records that `text`, on the present line, was not used.
  void report_skipped(std::string_view reason, std::string_view text);

  /// The next line that has more than blanks, and does not begin with one of these marks.
  std::optional<std::string_view> next_line(Lines& lines, std::string_view comment_marks);

  /// Gives up what it holds.
  GraphFile finish();

  long line = 0;
  GraphFile file;

 private:
  std::vector<Edge> edges_;
  std::vector<bool> is_declared_;
  std::vector<std::string> labels_;
};

/// Sets one value, under the usual spelling of the name. Throws InputError if it is a negative p, gamma or
/// length.
void set_attribute(Attributes& attributes, std::string_view name, std::size_t site, double value);
/// Whether it is one of those three.
bool is_model_attribute(std::string_view name);

/// Throws InputError unless it is a whole number that is not negative.
std::int64_t count_in(std::string_view field, std::string_view what);

/// A number whose exponent may be marked by D, as Fortran and MATLAB allow.
std::optional<double> parse_fortran_number(std::string_view field);
/// The same, but throws InputError if it is none.
double read_matrix_entry(std::string_view field);
/// Splits at blanks. Throws InputError if there are fewer than `min_count` fields.
void split_numeric_row(std::string_view text, std::size_t min_count, std::vector<std::string_view>& fields);

void read_edge_lines(const std::filesystem::path& path, GraphBuilder& builder);
void read_gml(const std::filesystem::path& path, GraphBuilder& builder);
void read_graphml(const std::filesystem::path& path, GraphBuilder& builder);
void read_matrix_market(const std::filesystem::path& path, GraphBuilder& builder);
void read_metis(const std::filesystem::path& path, GraphBuilder& builder);
void read_matpower(const std::filesystem::path& path, GraphBuilder& builder);

/// Whether an edge list has a header that names the columns of the two ends.
bool is_edge_table(const std::filesystem::path& path);
/// Its errors name their places themselves.
void read_edge_table(const std::filesystem::path& path, GraphBuilder& builder);

}  // namespace equipart
