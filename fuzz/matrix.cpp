#include <cmath>

#include "harness.hpp"
#include "io/readers.hpp"

/// Reads all of a text matrix, and then its last cell, as a rank of a large job would.
void equipart::fuzz::try_input(std::string_view text) {
  const auto reader = open_text_matrix(file_with(text), {});
  const Triple cells = reader->info.geometry.cells;
  const int i = cells[0] - 1, j = cells[1] - 1;
  const Box all = Box::of(cells), corner = all.with(0, {i, i + 1}).with(1, {j, j + 1});
  const double a = *reader->read(all, 0).values.at(i, j), b = *reader->read(corner, 0).values.at(i, j);
  expect(a == b || (std::isnan(a) && std::isnan(b)), "a value does not depend on the window");
}
