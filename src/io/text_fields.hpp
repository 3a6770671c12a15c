#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/text.hpp"

// The lines, fields and numbers of text files as people and spreadsheets save them.

namespace equipart {

constexpr std::array<std::string_view, 4> longitude_names{"lon", "longitude", "lng", "long"};

/// Whether they differ at most in the case of ASCII letters.
bool same_letters(std::string_view a, std::string_view b);

/// The lines of a file, with any ending, and without a byte order mark.
class Lines {
 public:
  explicit Lines(const std::filesystem::path& path) : file_(path, std::ios::binary) {}

  /// Valid until the next call. Throws InputError if the file is not text.
  std::optional<std::string_view> next();
  /// Of the last one, from 1.
  long number() const { return number_; }
  /// The byte at which the next one begins.
  std::int64_t offset() const { return chunk_end_ - std::ssize(rest_); }
  /// Goes on from the first line that begins at or after this byte, and has so many lines before it.
  void seek(std::int64_t offset, long lines_before);

 private:
  bool read_chunk();

  std::ifstream file_;
  std::string chunk_;
  std::string_view rest_;
  std::int64_t chunk_end_ = 0;
  bool has_lone_returns_ = false;
  long number_ = 0;
};

/// Whether it holds nothing but separators.
bool is_blank(std::string_view line);

/// ';', a tab or ',' if the line has one outside quotes, in that order, and otherwise ' ' for any run of
/// blanks.
char separator_of(std::string_view line);

/// Lists the fields, without their padding and outer quotes. Empty ones at the end are not fields. False if
/// the line ends within quotes.
bool split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields);

/// How spreadsheets, R and ArcGIS mark a cell without a value: NA, n/a, <Null>, #N/A, #DIV/0!, #NAME? and
/// their like.
bool marks_no_value(std::string_view field);

/// As a program writes one: with a decimal point, and without groups.
std::optional<double> plain_number(std::string_view text);

/// Whether some way of writing numbers makes it one.
bool could_be_number(std::string_view field);

/// How a file writes its numbers: with a decimal point or comma, and perhaps with groups of thousands.
class NumberStyle {
 public:
  /// In a file of semicolons, 1.234 is as doubtful as 1,234 is in any.
  explicit NumberStyle(bool doubts_points = false) : doubts_points_(doubts_points) {}

  /// Takes the first field that can be read in only one way as the style of all.
  void learn(std::string_view field);
  bool is_known() const { return mark_ != 0; }
  /// Throws InputError if it is not a number in this style, or could be either of two.
  double read(std::string_view field) const;
  /// The same for the usual case, a number without groups or doubt, and NaN for any other.
  double read_if_plain(std::string_view field) const;

 private:
  bool doubts_points_;
  char mark_ = 0;
};

}  // namespace equipart
