#include "facility/region.hpp"

#include <cmath>
#include <numeric>

#include "space/cell_index.hpp"

namespace equipart::facility {
namespace {

Triple nearest_cell(const Geometry& box, const Place& coordinates) {
  Triple cell{};
  for (int axis = 0; axis < box.dimension; ++axis) cell[axis] = cell_index(box, axis, coordinates[axis]);
  return cell;
}

/// The first that ends after the column.
auto run_from(std::span<const Range> runs, int column) {
  return std::ranges::upper_bound(runs, column, {}, &Range::end);
}

}  // namespace

Region::Region(const Grid& grid, const Surface& surface, bool is_confined)
    : surface_(surface), is_confined_(is_confined), has_mask_(grid.has_mask()) {
  if (!is_confined) return;
  std::vector<CellRun> runs = grid.comm().gather(std::vector(grid.runs().begin(), grid.runs().end()));
  std::ranges::sort(runs, {}, [](const CellRun& run) { return std::array{run.k, run.j, run.i.begin}; });
  const Triple cells = grid.geometry().cells;
  row_starts_.resize(static_cast<std::size_t>(cells[1]) * cells[2] + 1);
  runs_.reserve(runs.size());
  for (const CellRun& run : runs) {
    runs_.push_back(run.i);
    ++row_starts_[static_cast<std::size_t>(run.k) * cells[1] + run.j + 1];
  }
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  grid.comm().broadcast(runs_);
  grid.comm().broadcast(row_starts_);
}

std::span<const Range> Region::runs_of(int j, int k) const {
  const std::size_t row = static_cast<std::size_t>(k) * surface_.geometry().cells[1] + j;
  return {runs_.data() + row_starts_[row], runs_.data() + row_starts_[row + 1]};
}

bool Region::holds(const Place& coordinates) const {
  if (!is_confined_) return true;
  const Geometry& box = surface_.geometry();
  for (int axis = 0; axis < box.dimension; ++axis) {
    if (coordinates[axis] < box.lower[axis] || coordinates[axis] > box.upper[axis]) return false;
  }
  if (!has_mask_) return true;
  const Triple cell = nearest_cell(box, coordinates);
  const std::span<const Range> runs = runs_of(cell[1], cell[2]);
  const auto run = run_from(runs, cell[0]);
  return run != runs.end() && run->contains(cell[0]);
}

Place Region::nearest_to(const Place& place) const {
  const Place grounded = surface_.grounded(place);
  if (!is_confined_) return grounded;
  const Place coordinates = surface_.to_coordinates(grounded);
  return holds(coordinates) ? grounded : nearest_centre(grounded, coordinates);
}

/// Goes outwards over the rows, until they are further away than the best cell so far.
Place Region::nearest_centre(const Place& place, const Place& coordinates) const {
  const Geometry& box = surface_.geometry();
  const Triple cell = nearest_cell(box, coordinates);
  Place best{};
  double least = INFINITY;
  const auto at = [&](double x, int j, int k) {
    return surface_.to_space({x, box.centre(1, j), box.centre(2, k)});
  };
  const auto search_row = [&](int j, int k) {
    if (squared_gap(at(coordinates[0], j, k), place) >= least) return false;
    const auto consider = [&](int column) {
      const Place centre = at(box.centre(0, column), j, k);
      if (const double square = squared_gap(centre, place); square < least) least = square, best = centre;
    };
    const std::span<const Range> runs = runs_of(j, k);
    const auto run = run_from(runs, cell[0]);
    if (run != runs.begin()) consider(run[-1].end - 1);
    if (run != runs.end()) consider(std::max(run->begin, cell[0]));
    if (surface_.is_globe() && !runs.empty()) consider(runs.front().begin), consider(runs.back().end - 1);
    return true;
  };
  // Calls search(index) on either side of the cell until it fails. Returns whether it ever succeeded.
  const auto outwards = [&](int axis, const auto& search) {
    int up = cell[axis], down = up - 1;
    for (bool rises = true, falls = true; rises || falls; up += rises ? 1 : 0, down -= falls ? 1 : 0) {
      rises = rises && up < box.cells[axis] && search(up);
      falls = falls && down >= 0 && search(down);
    }
    return up > down + 1;
  };
  outwards(2, [&](int k) { return outwards(1, [&](int j) { return search_row(j, k); }); });
  return best;
}

}  // namespace equipart::facility
