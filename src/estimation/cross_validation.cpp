#include "estimation/cross_validation.hpp"

#include <cmath>

#include "estimation/smoothing.hpp"

namespace equipart {
namespace {

using Bandwidths = std::vector<double>;

/// The events on a coarser grid, which every rank holds. Scores of one level are comparable.
class ScoringLevel {
 public:
  /// Collective. A coarse cell is at most `fraction` of the bandwidths wide, if the limit on the size allows.
  ScoringLevel(const Grid& grid, const Block<double>& masses, const Bandwidths& bandwidths, double fraction,
               bool is_spherical)
      : comm_(grid.comm()),
        factors_(choose_factors(grid.geometry(), bandwidths, fraction)),
        coarse_(MPI_COMM_SELF, coarsen_geometry(grid.geometry(), factors_)),
        is_spherical_(is_spherical),
        masses_(coarse_.owned()),
        squares_(coarse_.owned()),
        cell_counts_(coarse_.owned()) {
    for (const CellRun& run : grid.runs()) {
      const double* row = masses.at(run.i.begin, run.j, run.k);
      const std::ptrdiff_t offset = masses_.at(0, run.j / factors_[1], run.k / factors_[2]) - masses_.data();
      for (int i = run.i.begin; i < run.i.end; ++i, ++row) {
        const std::ptrdiff_t cell = offset + i / factors_[0];
        masses_.data()[cell] += *row;
        squares_.data()[cell] += *row * *row;
        ++cell_counts_.data()[cell];
      }
    }
    for (Block<double>* sums : {&masses_, &squares_, &cell_counts_})
      comm_.reduce(std::span(sums->data(), coarse_.owned().count()), MPI_SUM);
  }

  /// Collective. As many independent events would have the same variance.
  double compute_effective_count() const {
    double total = 0, squares = 0;
    for (std::size_t cell = 0; cell < coarse_.owned().count(); ++cell) {
      total += masses_.data()[cell];
      squares += squares_.data()[cell];
    }
    return comm_.max(total * total / squares);
  }

  /// Collective. In nats for each event; greater is better.
  double compute_score(const Bandwidths& bandwidths) const {
    const KernelOptions options{.bandwidths = bandwidths, .keeps_mass = false, .is_spherical = is_spherical_};
    const double binning_variance = (1 - 1.0 / (factors_[0] * factors_[0])) / 6;
    const auto smooth = [&](const Block<double>& values) {
      Block<double> result(coarse_.owned());
      copy(values, coarse_.owned(), result);
      return smooth_masses(coarse_, std::move(result), options, binning_variance).masses;
    };
    const Block<double> smooth_mass = smooth(masses_), smooth_count = smooth(cell_counts_);
    const std::vector<double> centre_weights = compute_centre_weights(coarse_, options, binning_variance);

    double at_events = 0, over_cells = 0;
    for (const CellRun& run : coarse_.runs()) {
      const double weight = centre_weights[run.j];
      for (std::size_t cell = run.first_site; cell < run.first_site + run.i.size(); ++cell) {
        const double mass = masses_.data()[cell], count = cell_counts_.data()[cell],
                     sum = smooth_mass.data()[cell];
        if (count == 0 || sum == 0) continue;
        const auto estimate_without = [&](double cell_mass) {
          const double rest = sum - weight * cell_mass;
          return rest > 1e-12 * sum ? rest / std::max(smooth_count.data()[cell] - weight, 1e-9) : 0;
        };
        const double density = estimate_without(mass / count);
        over_cells += count * density * std::sqrt(std::sqrt(density));
        if (mass > 0)
          at_events += mass * std::sqrt(std::sqrt(estimate_without(squares_.data()[cell] / mass)));
      }
    }
    return comm_.max(at_events > 0 ? std::log(at_events) / 0.25 - std::log(over_cells) / 1.25 : -1e9);
  }

 private:
  static Triple choose_factors(const Geometry& geometry, const Bandwidths& bandwidths, double fraction) {
    constexpr double max_cell_count = 1 << 22;
    const double min_factor =
        std::ceil(std::pow(geometry.cell_count() / max_cell_count, 1.0 / geometry.dimension));
    Triple factors{1, 1, 1};
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      const double factor =
          std::min(fraction * bandwidths[axis] / geometry.spacing(axis), geometry.cells[axis] / 8.0);
      factors[axis] = static_cast<int>(std::max(factor, min_factor));
    }
    return factors;
  }

  static Geometry coarsen_geometry(const Geometry& fine, const Triple& factors) {
    Geometry coarse{fine.dimension, fine.cells, fine.lower, fine.upper};
    for (int axis = 0; axis < fine.dimension; ++axis) {
      coarse.cells[axis] = (fine.cells[axis] + factors[axis] - 1) / factors[axis];
      coarse.upper[axis] = fine.lower[axis] + fine.spacing(axis) * factors[axis] * coarse.cells[axis];
    }
    return coarse;
  }

  Comm comm_;
  Triple factors_;
  Grid coarse_;
  bool is_spherical_;
  Block<double> masses_, squares_, cell_counts_;  // sums over the fine cells inside the mask
};

class BandwidthSearch {
 public:
  BandwidthSearch(const Grid& grid, const Block<double>& masses, Bandwidths start, double rounding_step,
                  bool is_spherical)
      : grid_(grid), masses_(masses), is_spherical_(is_spherical), best_(std::move(start)), minimum_(best_) {
    for (int axis = 0; axis < grid.dimension(); ++axis)
      minimum_[axis] = std::min(minimum_[axis], rounding_step * grid.geometry().spacing(axis));
  }

  /// Collective.
  Bandwidths find_best() {
    Bandwidths start = best_;
    // A lattice on the scale of the bandwidths would decide the score.
    if (!std::ranges::equal(minimum_, start, [](double low, double value) { return 2 * low <= value; }))
      return start;
    const double event_count = make_level(start, 0.5).compute_effective_count();
    scan_octaves();
    for (const double step : {1.414, 1.414, 1.189}) search_pattern(step, event_count);
    const auto is_near = [](double a, double b) { return a < 1.25 * b && b < 1.25 * a; };
    return gain_ * event_count > 4 && !std::ranges::equal(best_, start, is_near) ? best_ : start;
  }

 private:
  static constexpr int all_axes = -1;

  ScoringLevel make_level(const Bandwidths& bandwidths, double fraction) const {
    return {grid_, masses_, bandwidths, fraction, is_spherical_};
  }

  Bandwidths scale_bandwidths(Bandwidths bandwidths, int axis, double factor) const {
    for (int n = 0; n < std::ssize(bandwidths); ++n)
      bandwidths[n] = std::max(bandwidths[n] * (axis == all_axes || axis == n ? factor : 1), minimum_[n]);
    return clamp_bandwidths(grid_.geometry(), std::move(bandwidths), is_spherical_);
  }

  /// Halves the bandwidths until that has twice in a row made the score worse.
  void scan_octaves() {
    Bandwidths current = best_;
    double gain = 0;
    for (int loss_count = 0; loss_count < 2;) {
      const Bandwidths half = scale_bandwidths(current, all_axes, 0.5);
      if (half == current) return;
      const ScoringLevel level = make_level(current, 1.0 / 3);
      const double change = level.compute_score(half) - level.compute_score(current);
      loss_count = change > 0 ? 0 : loss_count + 1;
      current = half;
      gain += change;
      if (gain <= gain_) continue;
      gain_ = gain;
      best_ = current;
    }
  }

  /// A few moves by the factor `step`. A move of one axis alone must gain more than chance does.
  void search_pattern(double step, double event_count) {
    const ScoringLevel level = make_level(best_, 0.5);
    double score = level.compute_score(best_);
    const int axis_count = is_spherical_ || best_.size() == 1 ? 0 : static_cast<int>(best_.size());
    for (int axis = all_axes; axis < axis_count; ++axis) {
      const auto try_move = [&](double factor) {
        const Bandwidths trial = scale_bandwidths(best_, axis, factor);
        const double trial_score = trial == best_ ? score : level.compute_score(trial);
        if (!(trial_score - score > (axis == all_axes ? 0 : 2 / event_count))) return false;
        gain_ += trial_score - std::exchange(score, trial_score);
        best_ = trial;
        return true;
      };
      int move_count = 0;
      while (move_count < 4 && try_move(step)) ++move_count;
      if (move_count == 0 && try_move(1 / step)) try_move(1 / step);
    }
  }

  const Grid& grid_;
  const Block<double>& masses_;
  bool is_spherical_;
  Bandwidths best_, minimum_;
  double gain_ = 0;  // of best_ over the start
};

}  // namespace

std::vector<double> cross_validate_bandwidths(const Grid& grid, const Block<double>& masses,
                                              std::vector<double> bandwidths, double rounding_step,
                                              bool is_spherical) {
  return BandwidthSearch(grid, masses, std::move(bandwidths), rounding_step, is_spherical).find_best();
}

}  // namespace equipart
