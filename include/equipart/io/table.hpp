#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "equipart/runtime/comm.hpp"

namespace equipart {

/// Reads a text table with a header, a row at a time, on one rank or shared. It finds the separator and the
/// decimal mark, and passes over titles and empty rows. Every method throws InputError, naming the file and
/// the line.
class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path);
  TableReader(TableReader&&) noexcept;
  TableReader& operator=(TableReader&&) noexcept;
  ~TableReader();

  const std::vector<std::string>& columns() const;
  /// The column of this name; in any letter case, if none has it exactly.
  std::optional<std::size_t> find(std::string_view name) const;
  /// The same, but it must be there.
  std::size_t column(std::string_view name) const;
  /// Whether most of its first values are numbers.
  bool holds_numbers(std::size_t column) const;
  /// Whether any of its first cells has a value.
  bool has_values(std::size_t column) const;

  /// Collective, before the first `next`. Leaves each rank a run of the rows, in the order of the ranks, and
  /// about equal in bytes. Returns a number of rows that this rank's do not exceed.
  std::int64_t share_rows(const Comm& comm);

  /// Moves to the next row, and at first to the first. False if there is none.
  bool next();
  long line() const;
  std::string text(std::size_t column) const;
  /// As a cell of a CSV file that is to hold the same.
  std::string cell(std::size_t column) const;
  /// Nothing if the cell is empty, or marked as without a value.
  std::optional<double> number(std::size_t column) const;
  /// It must be finite.
  double finite_number(std::size_t column) const;
  /// The numbers of several columns, with NaN for a cell without a value. Returns whether all are finite.
  bool numbers(std::span<const std::size_t> columns, double* values) const;
  /// A finite number, or a date, as 2004-07-31 14:30, 31.7.2004, 7/31/2004 or 31 Jul 2004. A date is given in
  /// years, so that one is 2004.58.
  double time(std::size_t column) const;
  /// "people.csv:7"
  std::string place() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct CoordinateColumns {
  std::vector<std::size_t> columns;
  bool is_lon_lat = false;
};

/// The columns of these names. Without names: x, y and z, as far as it has them and they are not `excluded`,
/// or else lon and lat or the like. Throws InputError.
[[nodiscard]] CoordinateColumns find_coordinates(
    const TableReader& table, std::optional<std::vector<std::string>> names,
    const std::vector<std::optional<std::size_t>>& excluded = {});

/// Text as a cell of a CSV file. What a spreadsheet would take for a formula gets an apostrophe.
[[nodiscard]] std::string csv_cell(std::string_view text);

}  // namespace equipart
