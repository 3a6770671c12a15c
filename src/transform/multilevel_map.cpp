#include "transform/multilevel_map.hpp"

#include <cmath>
#include <limits>

#include "transform/composition.hpp"

namespace equipart {
namespace {

/// Times are in units of h^2, for the shortest side h of the level's cells.
struct Schedule {
  double end;        // by then even a point mass is smooth enough for the next level
  double roughness;  // a density whose fourth differences are under this share of it is so already
  double growth;     // the longest step, over the time so far
  double strain;     // the longest step, times the strain rate
};

/// An error on a coarse level moves many fine cells, and work there is cheap. So the longer a level's cells
/// are against the finest, the longer it lasts and the shorter its steps are. These powers make the whole map
/// converge at second order, until single precision stops it.
Schedule schedule_for(double coarseness) {
  constexpr double single_precision_noise = 2e-6;
  const double end = std::min(3 * coarseness * coarseness, 1024.0);
  // At time T a point mass has a fourth difference of 0.75 / T^2 of its peak. Leaving early takes a fraction
  // of that.
  const double fraction = coarseness == 1 ? 0.3 : 0.1;
  const double pace = std::pow(coarseness, -2.0 / 3);
  return {.end = end,
          .roughness = std::max(fraction * 0.75 / (end * end), single_precision_noise),
          .growth = std::max(std::min(pace, 2.5 * pace * pace), 0.025),
          .strain = std::max(1.2 * pace, 0.025)};
}

/// The shortest side of a cell, among the axes along which the density can still vary.
double shortest_side(const HeatField& density) {
  double side = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    if (density.partition().sizes()[axis] > 1) side = std::min(side, density.spacing()[axis]);
  }
  return side;
}

/// The next level halves the axes whose cells are shortest, so oblong cells become nearly square.
Triple next_cells(const HeatField& density) {
  Triple cells = density.partition().sizes();
  for (int axis = 0; axis < 3; ++axis) {
    if (density.spacing()[axis] < 1.45 * shortest_side(density)) cells[axis] = (cells[axis] + 1) / 2;
  }
  return cells;
}

template <int D>
class MultilevelSolver final : public LongSolver {
 public:
  MultilevelSolver(HeatField density, bool is_careful, CornerMap& displacements)
      : density_(std::move(density)),
        comm_(density_.partition().comm()),
        finest_cells_(static_cast<double>(density_.partition().whole().count())),
        finest_side_(shortest_side(density_) / (is_careful ? 2.5 : 1)),
        displacements_(displacements) {}

  bool advance() override {
    while (density_.partition().whole().count() > 1) {
      const Schedule schedule = get_schedule();
      if (reduce_over_groups(time_ < get_end_time() && !is_resolved(schedule) ? 1 : 0, MPI_MAX) > 0) {
        take_step(schedule);
        return true;
      }
      coarsen();
    }
    compose_levels();
    return false;
  }

  double share_done() const override {
    const double cell_fraction = static_cast<double>(density_.partition().whole().count()) / finest_cells_;
    return 0.9 * (1 - cell_fraction * (1 - 0.7 * std::sqrt(time_ / get_end_time())));
  }

  void keep(Archive& archive) override {
    std::size_t level_count = levels_.size();
    bool has_tracer = tracer_.has_value();
    archive.scalars("multilevel", level_count, has_tracer, time_);
    // The partitions of the levels follow from the finest.
    while (levels_.size() < level_count) coarsen();
    for (std::size_t index = 0; index < level_count; ++index) {
      Level& level = levels_[index];
      const std::string name = fmt::format("level_{}", index);
      bool has_shifts = level.shifts.has_value();
      archive.scalars(name, has_shifts);
      if (!has_shifts) continue;
      if (!level.shifts) level.shifts = Shifts<D>::make_zero(level.cells);
      level.shifts->serialize(archive, name + "_shift", level.cells);
    }
    density_.serialize(archive);
    if (!has_tracer) return;
    if (!tracer_) tracer_.emplace(density_);
    tracer_->serialize(archive);
  }

 private:
  /// A level whose time steps are complete. It has no shifts if it took none.
  struct Level {
    Partition cells;
    std::optional<Shifts<D>> shifts{};
  };

  Schedule get_schedule() const { return schedule_for(shortest_side(density_) / finest_side_); }
  double get_cell_time() const { return std::pow(shortest_side(density_), 2); }
  double get_end_time() const { return get_schedule().end * get_cell_time(); }

  /// Several groups of ranks each solve all of a coarse level. Their rounding differs between kinds of
  /// processor, but all must take the same steps.
  double reduce_over_groups(double value, MPI_Op operation) const {
    if (density_.partition().comm().size() < comm_.size()) comm_.reduce(std::span(&value, 1), operation);
    return value;
  }

  void take_step(const Schedule& schedule) {
    if (!tracer_) tracer_.emplace(density_);
    const double longest =
        reduce_over_groups(std::min({std::max(get_cell_time(), schedule.growth * time_),
                                     schedule.strain / tracer_->strain_rate(), tracer_->longest_step()}),
                           MPI_MIN);
    const double end = get_end_time(), left = end - time_;
    const bool is_last = left < 1.15 * longest;
    const double step = is_last ? left : std::min(longest, left / 2);
    tracer_->advance(step, is_last);
    time_ = is_last ? end : time_ + step;
  }

  bool is_resolved(const Schedule& schedule) {
    const Triple next = next_cells(density_);
    for (int axis = 0; axis < D; ++axis) {
      const bool halves = next[axis] != density_.partition().sizes()[axis];
      if (halves && !density_.is_smooth(axis, static_cast<float>(schedule.roughness))) return false;
    }
    return true;
  }

  void coarsen() {
    Level& level = levels_.emplace_back(density_.partition());
    if (tracer_) level.shifts = std::move(*tracer_).finish();
    tracer_.reset();
    density_ = density_.coarsened(next_cells(density_));
  }

  void compose_levels() {
    std::optional<Displacement<D>> total = compose<D>(density_.partition(), std::nullopt, std::nullopt);
    for (; !levels_.empty(); levels_.pop_back())
      total = compose<D>(levels_.back().cells, levels_.back().shifts, total);
    for (Block<double>& component : total->along) displacements_.push_back(std::move(component));
  }

  HeatField density_;  // on the current level
  Comm comm_;          // of the finest level
  double finest_cells_;
  double finest_side_;  // a careful map is scheduled as if there were finer cells
  CornerMap& displacements_;
  std::vector<Level> levels_;  // finest first
  std::optional<Tracer<D>> tracer_;
  double time_ = 0;
};

}  // namespace

std::unique_ptr<LongSolver> make_multilevel_solver(HeatField density, bool is_careful,
                                                   CornerMap& displacements) {
  if (density.partition().dimension() == 2)
    return std::make_unique<MultilevelSolver<2>>(std::move(density), is_careful, displacements);
  return std::make_unique<MultilevelSolver<3>>(std::move(density), is_careful, displacements);
}

}  // namespace equipart
