#include "equipart/diffusion/snapshots.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "diffusion/snapshot_solver.hpp"
#include "numerics/times.hpp"

namespace equipart {
namespace {

constexpr double solver_tolerance = 1e-7;
constexpr double first_step = 0.1;  // of the cell time
constexpr double growth = 0.25;     // the longest step, over the time so far

std::vector<double> validate_times(std::span<const double> times) {
  if (!is_schedule(times)) {
    throw InputError("the times of the diffusion must be finite and ascend from 0 or later, but are [{}]",
                     fmt::join(times, ", "));
  }
  return {times.begin(), times.end()};
}

}  // namespace

SnapshotSolver::SnapshotSolver(const Grid& grid, const Block<double>& density, std::span<const double> times,
                               Snapshot snapshot, SolveReport& report)
    : times_(validate_times(times)),
      snapshot_(std::move(snapshot)),
      report_(report),
      heat_(grid, density, solver_tolerance),
      values_(grid.owned(), NAN) {}

bool SnapshotSolver::advance() {
  const double shortest = first_step * heat_.cell_time();
  for (; next_index_ < times_.size(); ++next_index_) {
    const double time = times_[next_index_];
    // Once q is uniform to within the solver's error, it stays so.
    if (time - heat_.time() > 1e-12 * std::max(time, shortest) &&
        heat_.unevenness() > 10 * solver_tolerance) {
      heat_.advance(std::min(time - heat_.time(), std::max(shortest, growth * heat_.time())));
      return true;
    }
    heat_.write_density(values_);
    snapshot_(time, values_);
  }
  report_ = heat_.get_report();
  return false;
}

void SnapshotSolver::keep(Archive& archive) {
  archive.scalars("next_snapshot", next_index_);
  heat_.serialize(archive);
}

SolveReport diffuse(const Grid& grid, const Block<double>& density, std::span<const double> times,
                    const Snapshot& snapshot, const Progress& progress) {
  SolveReport report;
  if (!times.empty()) SnapshotSolver(grid, density, times, snapshot, report).run_to_end(progress);
  return report;
}

}  // namespace equipart
