#include "equipart/io/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "equipart/runtime/error.hpp"
#include "io/dates.hpp"
#include "io/readers.hpp"
#include "io/table_rows.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string_view>;

constexpr std::size_t lines_for_layout = 40, rows_for_style = 10000;

/// The one that most of the first lines have, so that a title's does not count. Of equals, the later.
char separator_in(const fs::path& path) {
  Lines lines(path);
  std::map<char, int> votes;
  char leader = ',';
  for (std::size_t seen = 0; const auto line = lines.next();) {
    if (is_blank(*line) || line->starts_with("# ")) continue;
    // A row of names and one number has spaces, and may have lost its last separator.
    const char separator = separator_of(*line);
    votes[separator] += separator == ' ' ? 1 : 3;
    if (votes[separator] >= votes[leader]) leader = separator;
    if (++seen == lines_for_layout) break;
  }
  return leader;
}

bool holds_data(const Fields& fields) {
  return std::ranges::any_of(
      fields, [](std::string_view field) { return could_be_number(field) || marks_no_value(field); });
}

bool has_digit(std::string_view field) { return field.find_first_of("0123456789") != std::string_view::npos; }

bool is_comment_row(const Fields& fields) {
  return !fields.empty() && fields[0].starts_with('#') && !marks_no_value(fields[0]);
}

/// Removes the # with which NumPy begins a header. A # that has a column of data below it is a name.
void strip_comment_mark(Fields& fields, std::size_t data_width) {
  if (fields[0] != "#") {
    fields[0] = stripped(fields[0].substr(1));
  } else if (fields.size() > data_width) {
    fields.erase(fields.begin());
  }
}

struct LeadingComments {
  long last_line = 0;
  long header_line = 0;  ///< of the last one that names the columns of the data directly below them
  std::size_t data_width = 0;
};

LeadingComments scan_leading_comments(const fs::path& path, char separator) {
  TableRows rows(path, separator);
  LeadingComments comments;
  while (rows.next() && is_comment_row(rows.fields)) comments.last_line = rows.line;
  if (comments.last_line == 0 || rows.line == comments.last_line || !holds_data(rows.fields)) return comments;
  comments.data_width = rows.fields.size();
  for (TableRows again(path, separator); again.next() && again.line <= comments.last_line;) {
    if (separator == ' ' || again.fields[0] != "#") strip_comment_mark(again.fields, comments.data_width);
    const std::size_t width = again.fields.size();
    if (width == comments.data_width || (separator != ' ' && width > comments.data_width))
      comments.header_line = again.line;
  }
  return comments;
}

/// The widest row before the data begin. Of equals it is the first, so that no row of data is taken for it,
/// unless an empty line sets that one off as a title. Below one-celled titles, it may hold numbers, such as
/// years.
long header_line_in(const fs::path& path, char separator, long skipped_lines) {
  TableRows rows(path, separator);
  while (rows.line < skipped_lines && rows.next()) continue;
  long header = 0;
  std::size_t widest = 0;
  for (long seen = 0, previous = 0; std::cmp_less(seen, lines_for_layout) && rows.next(); ++seen) {
    if (holds_data(rows.fields)) {
      const bool has_words = !std::ranges::all_of(rows.fields, could_be_number);
      return header == 0 || (widest == 1 && rows.fields.size() > 1 && has_words) ? rows.line : header;
    }
    const bool is_set_off =
        std::exchange(previous, rows.line) + 1 < rows.line && std::ranges::none_of(rows.fields, has_digit);
    if (rows.fields.size() > widest || (rows.fields.size() == widest && is_set_off))
      header = rows.line, widest = rows.fields.size();
  }
  if (header == 0) throw InputError("it is empty");
  return header;
}

std::string unescaped(std::string_view field) {
  std::string text;
  for (std::size_t at = 0; at < field.size(); at += field.substr(at).starts_with("\"\"") ? 2 : 1)
    text += field[at];
  return text;
}

bool has_no_value(std::string_view field) { return field.empty() || marks_no_value(field); }

}  // namespace

struct TableReader::State {
  explicit State(const fs::path& file) : path(file), separator(separator_in(file)), rows(file, separator) {
    const LeadingComments comments = scan_leading_comments(path, separator);
    const long header =
        comments.header_line > 0 ? comments.header_line : header_line_in(path, separator, comments.last_line);
    while (rows.next() && rows.line < header) continue;
    if (comments.header_line > 0 && (separator == ' ' || rows.fields[0] != "#"))
      strip_comment_mark(rows.fields, comments.data_width);
    rows.skips_comments = comments.header_line > 0 && separator == ' ';
    std::ranges::transform(rows.fields, std::back_inserter(columns), unescaped);
    if (rows.starts_with_quote && has_unlabelled_row_names(header)) columns.emplace(columns.begin());
    survey_columns(header);
  }

  /// R's write.table begins each row with a quoted name that has no entry in the header.
  bool has_unlabelled_row_names(long header) const {
    TableRows sample(path, separator);
    while (sample.next() && sample.line <= header) continue;
    return sample.line > header && sample.starts_with_quote && sample.fields.size() == columns.size() + 1 &&
           sample.fields[0].find_first_not_of("0123456789") == std::string_view::npos;
  }

  /// A column that does not show how it writes numbers follows the others.
  void survey_columns(long header) {
    NumberStyle common(separator == ';');
    styles.assign(columns.size(), common);
    numbers_over_words.assign(columns.size(), 0);
    has_values.assign(columns.size(), false);
    TableRows sample(path, separator);
    for (std::size_t seen = 0; seen < rows_for_style && sample.next(); ++seen) {
      for (std::size_t n = 0; sample.line > header && n < std::min(sample.fields.size(), columns.size());
           ++n) {
        if (has_no_value(sample.fields[n])) continue;
        has_values[n] = true;
        numbers_over_words[n] += could_be_number(sample.fields[n]) ? 1 : -1;
        styles[n].learn(sample.fields[n]);
        common.learn(sample.fields[n]);
      }
    }
    std::ranges::replace_if(styles, [](const NumberStyle& style) { return !style.is_known(); }, common);
  }

  /// As the first date of the column shows that can be read in only one way.
  DateOrder date_order(std::size_t column) {
    const auto [known, is_new] = date_orders.try_emplace(column, DateOrder::unknown);
    if (!is_new) return known->second;
    for (TableRows all(path, separator); known->second == DateOrder::unknown && all.next();) {
      if (column < all.fields.size()) known->second = date_order_in(all.fields[column]);
    }
    return known->second;
  }

  std::string_view field(std::size_t column) const {
    return column < rows.fields.size() ? rows.fields[column] : "";
  }

  fs::path path;
  char separator;
  TableRows rows;
  std::vector<std::string> columns;
  std::vector<NumberStyle> styles;
  std::vector<int> numbers_over_words;
  std::vector<bool> has_values;
  std::map<std::size_t, DateOrder> date_orders;
};

TableReader::TableReader(const fs::path& path) {
  concerning(path.string(), [&] {
    require_readable(path);
    state_ = std::make_unique<State>(path);
  });
}
TableReader::TableReader(TableReader&&) noexcept = default;
TableReader& TableReader::operator=(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const std::vector<std::string>& TableReader::columns() const { return state_->columns; }

std::optional<std::size_t> TableReader::find(std::string_view name) const {
  if (name.starts_with('#') && !std::ranges::contains(columns(), name)) name = stripped(name.substr(1));
  const bool is_exact = std::ranges::contains(columns(), name);
  const auto matches = [&](const std::string& own) {
    return is_exact ? own == name : same_letters(own, name);
  };
  if (std::ranges::count_if(columns(), matches) > 1)
    throw InputError("{} has several columns called {}", state_->path.string(), name);
  const auto found = std::ranges::find_if(columns(), matches);
  return found != columns().end() ? std::optional<std::size_t>(found - columns().begin()) : std::nullopt;
}

std::size_t TableReader::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  throw InputError("{} has no column {}; its header has {:.300}", state_->path.string(), name,
                   fmt::format("{}", fmt::join(columns(), ", ")));
}

bool TableReader::holds_numbers(std::size_t column) const { return state_->numbers_over_words[column] > 0; }
bool TableReader::has_values(std::size_t column) const { return state_->has_values[column]; }

std::int64_t TableReader::share_rows(const Comm& comm) {
  std::error_code vanished;
  const auto bytes = comm.max(static_cast<std::int64_t>(fs::file_size(state_->path, vanished)));
  return concerning(state_->path.native(), [&] { return state_->rows.share(comm, bytes); });
}

bool TableReader::next() {
  if (!concerning(state_->path.native(), [&] { return state_->rows.next(); })) return false;
  if (state_->rows.fields.size() > columns().size()) {
    throw InputError(
        "{}: the row has {} cells, but the header has {}; a cell that holds the separator needs quotes",
        place(), state_->rows.fields.size(), columns().size());
  }
  return true;
}

long TableReader::line() const { return state_->rows.line; }
std::string TableReader::place() const { return fmt::format("{}:{}", state_->path.string(), line()); }
std::string TableReader::text(std::size_t column) const { return unescaped(state_->field(column)); }

std::string TableReader::cell(std::size_t column) const {
  const std::string_view field = state_->field(column);
  if (!field.empty() && !could_be_number(field)) return csv_cell(unescaped(field));
  return !field.contains(',') ? std::string(field) : fmt::format("\"{}\"", field);
}

std::optional<double> TableReader::number(std::size_t column) const {
  const std::string_view field = state_->field(column);
  if (has_no_value(field)) return std::nullopt;
  try {
    state_->styles[column].learn(field);
    const double value = state_->styles[column].read(field);
    return std::isnan(value) ? std::nullopt : std::optional(value);
  } catch (const InputError& error) {
    throw InputError("{}: {}: {}", place(), columns()[column], error.what());
  }
}

double TableReader::finite_number(std::size_t column) const {
  if (const double plain = state_->styles[column].read_if_plain(state_->field(column)); std::isfinite(plain))
    return plain;
  if (const auto value = number(column); value && std::isfinite(*value)) return *value;
  throw InputError("{}: {} needs a finite number, not \"{:.40}\"", place(), columns()[column],
                   state_->field(column));
}

bool TableReader::numbers(std::span<const std::size_t> columns, double* values) const {
  bool are_finite = true;
  for (const std::size_t column : columns) {
    double value = state_->styles[column].read_if_plain(state_->field(column));
    if (!std::isfinite(value)) are_finite &= std::isfinite(value = number(column).value_or(NAN));
    *values++ = value;
  }
  return are_finite;
}

double TableReader::time(std::size_t column) const {
  const std::string_view field = state_->field(column);
  if (field.size() < 8 || could_be_number(field)) return finite_number(column);
  const DateOrder order = needs_date_order(field) ? state_->date_order(column) : DateOrder::day_first;
  if (order == DateOrder::unknown) {
    throw InputError(
        "{}: {}: no date shows whether \"{:.40}\" has the day or the month first; save them with the year "
        "first, as 2004-07-31",
        place(), columns()[column], field);
  }
  if (const auto date = parse_date(field, order)) return convert_to_years(*date);
  throw InputError(
      "{}: {}: \"{:.40}\" is neither a number nor a date with a year of four digits, written as the others "
      "are",
      place(), columns()[column], field);
}

CoordinateColumns find_coordinates(const TableReader& table, std::optional<std::vector<std::string>> names,
                                   const std::vector<std::optional<std::size_t>>& excluded) {
  const auto first_of = [&](std::span<const std::string_view> usual) {
    const auto found =
        std::ranges::find_if(usual, [&](std::string_view name) { return table.find(name).has_value(); });
    return found != usual.end() ? table.find(*found) : std::nullopt;
  };
  const auto longitude = first_of(longitude_names),
             latitude = first_of(std::array<std::string_view, 2>{"lat", "latitude"});
  CoordinateColumns found;
  if (names) {
    if (names->empty() || names->size() > 3) throw InputError("it must name 1, 2 or 3 columns");
    for (const std::string& name : *names) found.columns.push_back(table.column(name));
  } else if (!table.find("x") && longitude && latitude) {
    found.columns = {*longitude, *latitude};
  } else {
    const std::string prefix =
        !table.find("x") && table.find("POINT_X") ? "POINT_" : "";  // as ArcGIS names them
    for (const std::string& axis : axis_names()) {
      const std::string name = prefix + axis;
      if (!found.columns.empty() && (!table.find(name) || std::ranges::contains(excluded, table.find(name))))
        break;
      found.columns.push_back(
          concerning("it must name the columns of the coordinates", [&] { return table.column(name); }));
    }
  }
  found.is_lon_lat =
      found.columns.size() == 2 && found.columns[0] == longitude && found.columns[1] == latitude;
  return found;
}

std::string csv_cell(std::string_view text) {
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace equipart
