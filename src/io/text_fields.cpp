#include "io/text_fields.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr std::size_t none = std::string_view::npos, longest_line = 1 << 28, most_fields = 1 << 24;

/// With this decimal mark. Thousands may be set apart by the other mark, by spaces or by apostrophes.
std::optional<double> number_with(char mark, std::string_view text) {
  if (const auto value = mark == '.' ? plain_number(text) : std::nullopt) return value;
  const std::array<std::string_view, 6> gaps{mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  std::string plain;
  const auto take = [&](std::size_t count) {
    plain += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  const auto take_digits = [&] { return take(std::min(text.find_first_not_of("0123456789"), text.size())); };
  if (text.starts_with("\u2212")) plain = "-", text.remove_prefix(3);
  take(text.find_first_of("+-") == 0 ? 1 : 0);
  const bool may_group = !text.starts_with('0') && take_digits() - 1 < 3;
  const auto* gap = std::ranges::find_if(gaps, [&](std::string_view one) { return text.starts_with(one); });
  while (may_group && gap != gaps.end() && text.starts_with(*gap)) {
    text.remove_prefix(gap->size());
    if (take_digits() != 3) return std::nullopt;
  }
  if (mark == ',' && text.find('.') != none) return std::nullopt;
  take(text.size());
  std::ranges::replace(plain, mark, '.');
  return plain_number(plain);
}

/// Where the quote that closes a field is. A doubled one stands for itself.
std::size_t closing_quote(std::string_view line, std::size_t opening) {
  std::size_t at = line.find('"', opening + 1);
  while (at != none && line.substr(at).starts_with("\"\"")) at = line.find('"', at + 2);
  return at;
}

/// The usual line, which has neither quotes nor padding. No branch depends on the length of a field.
void split_bare(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  constexpr std::size_t stretch = 1024;
  std::array<std::size_t, stretch + 1> ends;
  std::size_t start = 0;
  for (std::size_t first = 0; first < line.size(); first += stretch) {
    std::size_t count = 0;
#pragma GCC unroll 8
    for (std::size_t at = first, end = std::min(first + stretch, line.size()); at < end; ++at) {
      ends[count] = at;
      count += line[at] == separator ? 1 : 0;
    }
    for (std::size_t n = 0; n < count; start = ends[n++] + 1)
      fields.emplace_back(&line[start], ends[n] - start);
  }
  fields.push_back(line.substr(start));
}

/// Of a sign, and up to 15 digits with perhaps this mark among them; NaN for all else. The digits and the
/// power of ten are exact, so their quotient is rounded correctly.
double short_decimal(std::string_view text, char mark) {
  static constexpr std::array<double, 16> powers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty()) return NAN;
  const int minus = text[0] == '-' ? 1 : 0;
  const char *at = text.data() + minus, *const first = at, *const end = text.data() + text.size();
  if (end - first > 15) return NAN;
  std::int64_t digits = 0;
  const auto take_digits = [&] {
    for (; at < end && *at >= '0' && *at <= '9'; ++at) digits = 10 * digits + (*at - '0');
  };
  take_digits();
  if (at == first) return NAN;
  const char* const decimals = at += at < end && *at == mark ? 1 : 0;
  take_digits();
  return at == end ? std::copysign(static_cast<double>(digits) / powers[end - decimals], -minus) : NAN;
}

}  // namespace

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || text.empty()) return std::nullopt;
  // from_chars reports a value that is too small or too large, and leaves the rounding to its caller.
  return error == std::errc{} ? value : std::strtod(std::string(text).c_str(), nullptr);
}

bool same_letters(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

/// It ends at a line feed, so no line and no CRLF is split.
bool Lines::read_chunk() {
  chunk_.resize(1 << 16);
  file_.read(chunk_.data(), std::ssize(chunk_));
  chunk_.resize(file_.gcount());
  for (std::array<char, 1 << 14> piece; file_.getline(piece.data(), piece.size()).gcount() > 0;
       file_.clear()) {
    chunk_.append(piece.data(), file_.gcount() - (file_.good() ? 1 : 0));
    if (chunk_.size() > longest_line) throw InputError("a line is longer than {} MiB", longest_line >> 20);
    if (file_.fail()) continue;  // the piece is full
    chunk_ += '\n';
    break;
  }
  if (chunk_.find('\0') != none) throw InputError("it is not plain text; save it as UTF-8");
  rest_ = chunk_;
  if (chunk_end_ == 0 && rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  chunk_end_ += std::ssize(chunk_);
  std::size_t at = rest_.find('\r');
  while (at != none && rest_.substr(at).starts_with("\r\n")) at = rest_.find('\r', at + 2);
  has_lone_returns_ = at != none;
  return !rest_.empty();
}

std::optional<std::string_view> Lines::next() {
  if (rest_.empty() && !read_chunk()) return std::nullopt;
  const auto is_ending = [](char c) { return c == '\n' || c == '\r'; };
  std::string_view text = rest_.substr(
      0, has_lone_returns_ ? std::ranges::find_if(rest_, is_ending) - rest_.begin() : rest_.find('\n'));
  text.remove_suffix(text.ends_with('\r') ? 1 : 0);
  rest_.remove_prefix(text.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  ++number_;
  return text;
}

void Lines::seek(std::int64_t offset, long lines_before) {
  rest_ = {};
  chunk_end_ = std::max<std::int64_t>(offset - 1, 0);
  file_.clear();
  file_.seekg(chunk_end_);
  if (offset > 0) next();
  number_ = lines_before;
}

bool is_blank(std::string_view line) {
  return std::ranges::all_of(
      line, [](char c) { return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"'; });
}

char separator_of(std::string_view line) {
  std::string bare;
  bool quoted = false;
  for (const char c : stripped(line)) {
    quoted ^= c == '"';
    if (!quoted) bare += c;
  }
  for (const char separator : {';', '\t', ','}) {
    if (bare.find(separator) != none) return separator;
  }
  return ' ';
}

bool split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  const bool by_blanks = separator == ' ';
  const auto is_padding = [&](char c) { return c == ' ' || (c == '\t' && separator != '\t'); };
  const auto parts_fields = [&](char c) { return by_blanks ? is_padding(c) : c == separator; };
  if (line.size() > most_fields && std::cmp_greater(std::ranges::count_if(line, parts_fields), most_fields))
    throw InputError("a line has over {} separators", most_fields);
  fields.clear();
  const bool is_bare = !by_blanks && line.find('"') == none && line.find(' ') == none &&
                       (separator == '\t' || line.find('\t') == none);
  if (is_bare) split_bare(line, separator, fields);
  for (std::size_t at = 0; !is_bare && at < line.size(); ++at) {
    while (at < line.size() && is_padding(line[at])) ++at;
    const std::size_t start = at;
    const bool quoted = line.substr(at).starts_with('"');
    if (quoted) at = closing_quote(line, start);
    if (at == none) return false;
    const std::size_t closing = at;
    at = std::min(by_blanks ? line.find_first_of(" \t", at) : line.find(separator, at), line.size());
    std::size_t end = at;
    while (end > start && is_padding(line[end - 1])) --end;
    fields.push_back(quoted && end == closing + 1 ? stripped(line.substr(start + 1, closing - start - 1))
                                                  : line.substr(start, end - start));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return true;
}

bool marks_no_value(std::string_view field) {
  return field == "NA" || field == "N/A" || field == "n/a" || field == "<Null>" ||
         (field.starts_with('#') && field.find_first_of("/!?") != none &&
          std::ranges::none_of(field, [](unsigned char c) { return std::islower(c) != 0; }));
}

bool could_be_number(std::string_view field) { return number_with('.', field) || number_with(',', field); }

void NumberStyle::learn(std::string_view field) {
  if (mark_ != 0 || field.find_first_of(".,") == none) return;
  const bool point = number_with('.', field).has_value(), comma = number_with(',', field).has_value();
  if (point != comma) mark_ = point ? '.' : ',';
}

double NumberStyle::read_if_plain(std::string_view field) const {
  double value = short_decimal(field, mark_);
  if (!std::isnan(value) || mark_ != '.') return value;
  const char *begin = field.data(), *end = begin + field.size();
  return std::from_chars(begin, end, value).ptr == end ? value : NAN;
}

double NumberStyle::read(std::string_view field) const {
  if (const double plain = read_if_plain(field); !std::isnan(plain)) return plain;
  const auto value = number_with(mark_ == ',' ? ',' : '.', field);
  if (!value) {
    throw InputError("\"{:.40}\" is not a number{}", field,
                     !could_be_number(field) ? ""
                                             : fmt::format(" with a decimal {}, as others in the file are",
                                                           mark_ == ',' ? "comma" : "point"));
  }
  const std::size_t doubt = mark_ == 0 ? field.find_first_of(doubts_points_ ? ".," : ",") : none;
  if (doubt != none && number_with(',', field)) {
    throw InputError(
        "the {} in \"{}\" may mark decimals or thousands; save the numbers without grouping, with a "
        "decimal point, and with commas between them",
        field[doubt] == ',' ? "comma" : "point", field);
  }
  return *value;
}

}  // namespace equipart
