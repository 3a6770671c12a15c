#include <fmt/ranges.h>

#include <algorithm>

#include "equipart/runtime/error.hpp"
#include "io/readers.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

std::string_view without_comment(std::string_view line) {
  const std::size_t mark = std::min(line.find('#'), line.size());
  return marks_no_value(line.substr(mark, line.find_first_of(" \t,;\"", mark) - mark)) ? line
                                                                                       : line.substr(0, mark);
}

/// The next line that holds anything but separators and a comment.
std::optional<std::string_view> next_row(Lines& lines) {
  while (const auto line = lines.next()) {
    if (const std::string_view text = without_comment(*line); !is_blank(text)) return text;
  }
  return std::nullopt;
}

/// Whether the fields are first, first + 1, ..., as the default column labels of pandas and R are.
bool counts_from(std::span<const std::string_view> fields, int first) {
  return !fields.empty() && std::ranges::all_of(fields, [&](std::string_view field) {
    return field == std::to_string(first++);
  });
}

/// A title or a header is a line that begins with no number and is at least half words.
bool is_mostly_words(std::span<const std::string_view> fields) {
  const std::size_t word_count = std::ranges::count_if(fields, [](std::string_view field) {
    return !field.empty() && !could_be_number(field) && !marks_no_value(field) &&
           std::isdigit(static_cast<unsigned char>(field[0])) == 0;
  });
  return fields.empty() || (!could_be_number(fields[0]) && 2 * word_count >= fields.size());
}

void check_not_point_table(std::span<const std::string> labels) {
  const auto is_coordinate = [](std::string_view label) {
    return same_letters(label, "x") ||
           std::ranges::any_of(longitude_names, [&](auto name) { return same_letters(label, name); }) ||
           same_letters(label, "point_x");
  };
  if (labels.size() < 2 || std::ranges::none_of(labels, is_coordinate)) return;
  throw InputError(
      "its header ({:.80}) shows a table of points, not a matrix; give it as density.points, with its column "
      "of values as density.weight",
      fmt::format("{}", fmt::join(labels, ", ")));
}

class TextReader final : public Raster::Reader {
 public:
  TextReader(std::filesystem::path path, const RasterOptions& options)
      : path_(std::move(path)), downwards_(options.first_row_on_top) {
    Lines lines(path_);
    const bool has_labels = find_first_row(lines);
    const bool may_be_labels =
        !has_labels && !options.has_header && separator_ != ' ' && columns_ > 1 && counts_from(fields_, 0);
    bool has_only_decimals = may_be_labels;
    std::size_t rows = 1;
    for (; const auto line = next_row(lines); ++rows) {
      learn_style(*line);
      if (!has_only_decimals) continue;
      split_fields(*line, separator_, fields_);
      has_only_decimals = std::ranges::all_of(fields_, [](std::string_view field) {
        return field.find_first_not_of("-0123456789") != field.npos || field.empty();
      });
    }
    if (may_be_labels && rows > 1 && !has_only_decimals && columns_ > 2) {
      throw InputError(
          "line {} counts from 0 to {}, and could hold values or the column labels of pandas; set "
          "density.header to false or true",
          first_line_, columns_ - 1);
    }
    if (!has_labels && options.has_header.value_or(has_only_decimals && rows > 1))
      ++first_line_, --rows, is_data_frame_ = true;
    const std::size_t columns = columns_ - label_columns_;
    info.geometry =
        unit_cells(rows == 1 || columns == 1 ? std::vector{rows * columns} : std::vector{columns, rows});
  }

  RasterWindow read(const Box& window, std::size_t /*entry*/) override {
    RasterWindow result{Block<double>(window), {}};
    const bool line_of_values = info.geometry.dimension == 1;
    Lines lines(path_);
    for (int row = 0; const auto line = next_row(lines);) {
      if (lines.number() < first_line_) continue;
      const int j = line_of_values ? 0 : (downwards_ ? info.geometry.cells[1] - 1 - row : row);
      const int first = (line_of_values ? row : 0) - label_columns_;
      ++row;
      if (!window[1].contains(j)) continue;
      if (!split_fields(*line, separator_, fields_))
        throw InputError("line {} ends within quotes", lines.number());
      if (is_data_frame_) mark_missing_fields(std::ranges::count(*line, separator_) + 1);
      const Range columns = window[0] & Range{first + label_columns_,
                                              first + static_cast<int>(std::min(fields_.size(), columns_))};
      for (int i = columns.begin; i < columns.end; ++i) {
        try {
          *result.values.at(i, j) = style_.read(fields_[i - first]);
        } catch (const InputError& error) {
          throw InputError("line {}, column {}: {}", lines.number(), i - first + 1, error.what());
        }
      }
      if (fields_.size() != columns_)
        throw InputError("line {} has {} values, but line {} has {}", lines.number(), fields_.size(),
                         first_line_, columns_);
    }
    return result;
  }

 private:
  /// Skips titles and headers, and leaves the first row in fields_. Returns whether its columns have labels.
  bool find_first_row(Lines& lines) {
    std::vector<std::string> labels;  // of the last line that is not data
    bool is_comment = false;
    while (const auto line = lines.next()) {
      const std::string_view text = without_comment(*line),
                             shown = is_blank(text) ? stripped(*line, "# \t") : text;
      if (is_blank(shown) || (is_blank(text) && !labels.empty() && !is_comment)) continue;
      separator_ = separator_of(shown);
      split_fields(shown, separator_, fields_);
      if (!is_blank(text) && accept_first_row(text, is_comment ? std::span<std::string>() : labels)) {
        first_line_ = lines.number();
        learn_style(text);
        const bool has_labels = labels.size() == columns_ || is_data_frame_;
        if (has_labels) check_not_point_table(std::span(labels).subspan(labels[0].empty() ? 1 : 0));
        return has_labels && !is_comment;
      }
      if (!fields_.empty() && same_letters(fields_[0], "ncols"))
        throw InputError(
            "it has the header of an ASCII grid, but GDAL does not recognise it; its first line must be "
            "ncols, without a byte order mark");
      labels.assign(fields_.begin(), fields_.end());
      is_comment = is_blank(text);
    }
    throw InputError("it holds no row of numbers");
  }

  /// A data frame has row names: under an empty label, or in R's write.table quoted and without a label.
  bool accept_first_row(std::string_view line, std::span<const std::string> labels) {
    if (fields_.empty()) return false;
    if (fields_.size() > 1 && fields_[0].empty() &&
        (counts_from(std::span(fields_).subspan(1), 0) ||
         (line.starts_with('"') && counts_from(std::span(fields_).subspan(1), 1))))
      return false;
    const std::size_t field_count =
        separator_ == ' ' ? fields_.size() : std::ranges::count(line, separator_) + 1;
    const bool fits_labels = labels.size() > 1 && !labels[1].empty() && fields_.size() <= labels.size() &&
                             labels.size() <= field_count;
    const bool has_index_label = fits_labels && (labels[0].empty() || same_letters(labels[0], "id") ||
                                                 same_letters(labels[0], "index"));
    const bool lacks_label = !labels.empty() && labels.size() + 1 == fields_.size() &&
                             line.starts_with('"') && !line.ends_with('"');
    const bool has_row_names = (has_index_label || lacks_label) &&
                               (fields_.size() == 1 || !is_mostly_words(std::span(fields_).subspan(1)));
    label_columns_ = has_row_names ? 1 : 0;
    columns_ = fits_labels ? labels.size() : fields_.size();
    is_data_frame_ = has_row_names || (fits_labels && !is_mostly_words(fields_));
    return is_data_frame_ || !is_mostly_words(fields_);
  }

  /// pandas writes NaN as an empty field, and R as NA. split_fields drops empty fields at the end of a line.
  void mark_missing_fields(std::size_t field_count) {
    if (fields_.size() < columns_ && field_count >= columns_ && separator_ != ' ') fields_.resize(columns_);
    std::ranges::replace_if(
        fields_, [](std::string_view field) { return field.empty() || field == "NA"; }, "nan");
  }

  void learn_style(std::string_view line) {
    const bool has_marks = line.contains('.') || line.contains(separator_ == ',' ? '"' : ',');
    if (style_.is_known() || !has_marks) return;
    split_fields(line, separator_, fields_);
    for (std::size_t column = label_columns_; column < fields_.size(); ++column)
      style_.learn(fields_[column]);
  }

  std::filesystem::path path_;
  bool downwards_;
  bool is_data_frame_ = false;
  long first_line_ = 0;
  std::size_t columns_ = 0;  // with that of the row names
  int label_columns_ = 0;
  char separator_ = ' ';
  NumberStyle style_;
  std::vector<std::string_view> fields_;
};

}  // namespace

std::unique_ptr<Raster::Reader> open_text_matrix(const std::filesystem::path& path,
                                                 const RasterOptions& options) {
  return std::make_unique<TextReader>(path, options);
}

}  // namespace equipart
