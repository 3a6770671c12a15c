#include <algorithm>

#include "io/graph_builder.hpp"

// A MATPOWER case. Its matrices are read as literals, and its other statements are not executed.

namespace equipart {
namespace {

/// The lines of a MATLAB file, without comments, and with those that end in "..." joined to the next.
class MatlabLines {
 public:
  MatlabLines(const std::filesystem::path& path, GraphBuilder& builder) : lines_(path), builder_(builder) {}

  std::optional<std::string> read_line() {
    std::string joined;
    for (int comment_depth = 0; const auto line = builder_.next_line(lines_, "");) {
      if (*line == "%{" || *line == "#{") ++comment_depth;
      if (comment_depth > 0) {
        if (*line == "%}" || *line == "#}") --comment_depth;
        continue;
      }
      const std::string_view code = line->substr(0, line->find_first_of("%#"));
      joined += code.substr(0, code.find("..."));
      if (!code.contains("...") && !is_blank(joined)) return joined;
      joined += ' ';
    }
    return is_blank(joined) ? std::nullopt : std::optional(joined);
  }

 private:
  Lines lines_;
  GraphBuilder& builder_;
};

class MatpowerReader {
 public:
  MatpowerReader(const std::filesystem::path& path, GraphBuilder& builder)
      : lines_(path, builder), builder_(builder) {}

  void read() {
    bool has_branches = false;
    while (auto line = lines_.read_line()) {
      // Several statements may share a line.
      for (std::string rest = std::move(*line); !is_blank(rest);) {
        const std::string statement(stripped(rest, " \t;,"));
        const std::size_t equals = std::min(statement.find('='), statement.size() - 1);
        const std::string_view target = stripped(std::string_view(statement).substr(0, equals)),
                               value = stripped(std::string_view(statement).substr(equals + 1)),
                               field = target.substr(target.rfind('.') + 1);
        const bool is_variable = !target.empty() && target.find_first_of("([{ ;") == target.npos;
        if (is_variable && (value.starts_with('[') || value.starts_with('{'))) {
          has_branches |= field == "branch";
          rest = read_matrix(field, std::string(value));
          continue;
        }
        const std::string_view scalar = stripped(value.substr(0, value.find(';')));
        const bool is_literal = is_variable && (plain_number(scalar) || scalar.starts_with('\''));
        if (!is_literal && !statement.starts_with("function") && statement != "end" && statement != "return")
          builder_.report_skipped("code that is not executed", statement);
        rest = is_literal ? value.substr(scalar.size()) : "";
      }
    }
    if (!has_branches) throw InputError("the file ends without a matrix mpc.branch");
  }

 private:
  /// `text` begins with the opening bracket. Returns what follows the closing one.
  std::string read_matrix(std::string_view field, std::string text) {
    const char closing_bracket = text[0] == '[' ? ']' : '}';
    for (text.erase(0, 1);;) {
      const std::size_t closing = text.find(closing_bracket);
      std::ranges::replace(text, ',', ' ');
      for (std::string_view rest = std::string_view(text).substr(0, closing); !rest.empty();) {
        const std::string_view row = rest.substr(0, rest.find(';'));
        rest.remove_prefix(std::min(row.size() + 1, rest.size()));
        if (is_blank(row)) continue;
        if (field == "bus") add_bus(row);
        if (field == "branch") add_branch(row);
        if (field == "dcline") add_dc_line(row);
      }
      if (closing != std::string::npos) return text.substr(closing + 1);
      auto next = lines_.read_line();
      if (!next) throw InputError("the file ends within a matrix");
      text = std::move(*next);
    }
  }

  std::string get_bus_name(std::size_t column) const {
    return std::to_string(count_in(fields_[column], "a bus"));
  }

  double read_attribute(std::size_t column) {
    const auto value = parse_fortran_number(fields_[column]);
    if (!value) builder_.report_skipped("an expression that is not evaluated", fields_[column]);
    return value.value_or(NAN);
  }

  void add_bus(std::string_view row) {
    split_numeric_row(row, 10, fields_);
    const int bus = builder_.declare_node(get_bus_name(0));
    is_isolated_.push_back(read_matrix_entry(fields_[1]) == 4);
    set_attribute(builder_.file.network.nodes, "load", bus, read_attribute(2));
    set_attribute(builder_.file.network.nodes, "voltage", bus, read_attribute(9));
  }

  /// Returns whether it is in service.
  bool add_line(std::string_view row, std::size_t status_column) {
    split_numeric_row(row, 11, fields_);
    Edge ends{};
    for (const int end : {0, 1}) {
      const auto bus = builder_.file.names.find(get_bus_name(end));
      if (!bus) throw InputError("a branch ends at {}, which is not among the buses above it", fields_[end]);
      ends[end] = *bus;
    }
    if (read_matrix_entry(fields_[status_column]) == 0 || is_isolated_[ends[0]] || is_isolated_[ends[1]]) {
      ++builder_.file.out_of_service;
      return false;
    }
    builder_.add_edge(ends[0], ends[1]);
    return true;
  }

  void add_branch(std::string_view row) {
    if (!add_line(row, 10)) return;
    builder_.set_on_edge("resistance", read_attribute(2));
    builder_.set_on_edge("reactance", read_attribute(3));
    builder_.set_on_edge("rating", read_attribute(5));
  }

  void add_dc_line(std::string_view row) {
    if (add_line(row, 2)) builder_.set_on_edge("rating", read_attribute(10));  // PMAX
  }

  MatlabLines lines_;
  GraphBuilder& builder_;
  std::vector<std::string_view> fields_;
  std::vector<bool> is_isolated_;
};

}  // namespace

void read_matpower(const std::filesystem::path& path, GraphBuilder& builder) {
  MatpowerReader(path, builder).read();
}

}  // namespace equipart
