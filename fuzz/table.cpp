#include "equipart/io/table.hpp"

#include <cmath>

#include "equipart/runtime/error.hpp"
#include "harness.hpp"

namespace equipart {
namespace {

void read_cell(const TableReader& table, std::size_t column) {
  fuzz::expect(table.text(column).empty() == table.cell(column).empty(), "a cell that has text keeps some");
  try {
    fuzz::expect(std::isfinite(table.time(column)), "a time is finite");
    const double value = table.finite_number(column);
    fuzz::expect(table.number(column) == value, "the quick and the general way give one number");
  } catch (const InputError&) {
    return;  // the other cells are still worth reading
  }
}

}  // namespace

/// Reads every cell in every way, and then the rows again as a rank's share.
void fuzz::try_input(std::string_view text) {
  const std::filesystem::path path = file_with(text);
  TableReader table(path), share(path);
  std::int64_t rows = 0;
  for (; table.next(); ++rows) {
    for (std::size_t column = 0; column < table.columns().size(); ++column) read_cell(table, column);
  }
  expect(share.share_rows(MPI_COMM_SELF) >= rows, "a share has no more rows than it promises");
  while (share.next()) --rows;
  expect(rows == 0, "the only rank's share is the whole table");
  expect(!find_coordinates(table, std::nullopt).columns.empty(), "coordinates have a column");
}

}  // namespace equipart
