#pragma once

#include "equipart/forest/census.hpp"
#include "equipart/io/checkpoint.hpp"
#include "equipart/numerics/random.hpp"
#include "equipart/space/long_solver.hpp"
#include "support/support.hpp"

namespace equipart::test {

/// The field of value(number of the cell in [z][y][x]).
template <class Value>
Field numbered(const Grid& grid, const Value& value) {
  const Triple& cells = grid.geometry().cells;
  Field field(grid.measure());
  for (const CellRun& run : grid.runs()) {
    for (int n = 0; n < run.i.size(); ++n)
      field[run.first_site + n] = value(run.i.begin + n + cells[0] * (run.j + cells[1] * run.k));
  }
  return field;
}

/// The sum of size x chance over the stands, by flooding each. Trees are 1.
inline double loss_by_flooding(const Triple& cells, const std::vector<double>& chances,
                               std::vector<double> trees) {
  double loss = 0;
  for (int start = 0; start < std::ssize(trees); ++start) {
    if (std::exchange(trees[start], 0) != 1) continue;
    std::vector<int> stand{start};
    double chance = 0;
    for (std::size_t next = 0; next < stand.size(); ++next) {
      const int cell = stand[next];
      chance += chances[cell];
      for (int axis = 0, stride = 1; axis < 3; stride *= cells[axis++]) {
        const int index = cell / stride % cells[axis];
        if (index > 0 && std::exchange(trees[cell - stride], 0) == 1) stand.push_back(cell - stride);
        if (index + 1 < cells[axis] && std::exchange(trees[cell + stride], 0) == 1)
          stand.push_back(cell + stride);
      }
    }
    loss += chance * static_cast<double>(stand.size());
  }
  return loss;
}

inline void finish(LongSolver& solver) {
  while (solver.advance()) continue;
}

/// Saves `first` after some steps and loads that into `second`, on a grid of other ranks.
inline void hand_over(const Grid& from, LongSolver& first, int steps, const Grid& to, LongSolver& second) {
  const Scratch scratch;
  for (int step = 0; step < steps; ++step) EXPECT_TRUE(first.advance());
  Checkpoint::save(from.comm(), scratch / "state.h5", "", &from,
                   [&](Archive& archive) { first.keep(archive); });
  Checkpoint(to.comm(), scratch / "state.h5").load(to, [&](Archive& archive) { second.keep(archive); });
}

/// With -1 outside the mask, so that two can be compared.
inline std::vector<double> layout(const Grid& grid, const Field& field) {
  std::vector<double> values = gathered(grid, field);
  std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, -1);
  return values;
}

}  // namespace equipart::test
