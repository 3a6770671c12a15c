#pragma once

#include <list>

#include "allocation/power_law.hpp"
#include "dynamics/advection.hpp"
#include "dynamics/kinetics.hpp"
#include "equipart/dynamics/evolution.hpp"
#include "equipart/runtime/petsc.hpp"
#include "numerics/feature_scan.hpp"

namespace equipart {

/// Times closer than this, relatively, count as one.
constexpr double time_rounding = 1e-10;

/// What a resource evolves in: the model, the options, and all that is a given function of time. Every method
/// that is not const is collective, and may throw InputError.
class Setting {
 public:
  /// Throws InputError if the options are not valid.
  Setting(const Field& density, const Model& model, EvolveOptions options);

  const Measure& measure() const { return first_density_.measure(); }
  Field new_field() const { return Field(first_density_.shared_measure()); }
  const Model& model() const { return model_; }
  const std::optional<PowerLaw>& power_law() const { return law_; }
  const EvolveOptions& options() const { return options_; }
  Kinetics kinetics() const { return Kinetics(options_.alpha); }
  bool density_changes() const { return options_.changing_density.has_value(); }
  bool is_stepwise() const { return density_changes() && options_.changing_density->is_stepwise; }
  /// Whether p may change abruptly, at times that are not known.
  bool may_jump() const {
    return density_changes() && !is_stepwise() && options_.changing_density->knots.empty();
  }
  /// Null if the coordinates stand still.
  Advection* advection() { return advection_ ? &*advection_ : nullptr; }
  /// The rate at which they rearrange things.
  double pace() const { return advection_ ? advection_->pace() : 0; }

  /// A typical size of S.
  double scale() const { return scale_; }
  /// An error is relative to |S| plus this. With much less, every site that passes through 0 would need steps
  /// of its own.
  double floor() const { return 0.1 * scale_; }

  /// S at t = 0, until it is handed over.
  const Field& start() const { return start_; }
  Field take_start() { return std::move(start_); }
  /// Hands over the momentum at t = 0, if one was given.
  std::optional<Field> take_momentum() { return std::exchange(options_.momentum, {}); }

  /// A stepwise density keeps one value at both ends of a step, until this moves it on to the last knot that
  /// `time` has reached. Returns that knot, if it is a new one.
  std::optional<double> pass_knots(double time);

  /// The last three that were asked for stay valid.
  const Field& density(double time);
  /// Throws InputError if none is found.
  const Allocation& optimum(double time);
  /// Null if none is found.
  const Allocation* optimum_if_any(double time);
  Appraisal appraise(double time, const Field& resource, std::span<const double> multipliers);
  /// -g . grad S, or null if the coordinates stand still.
  const Field* drift(double time, const Field& resource);

  /// The longest step at any time: it samples a formula in t 50 times, and does not outrun the moving
  /// coordinates.
  double longest_step() const;
  /// The switches and narrow peaks in t of the formulas of the density and the velocity.
  const FeatureScan& get_features() const { return features_; }
  /// The longest step from `time` that resolves those peaks, and the velocity of that time.
  double compute_local_max_step(double time);

 private:
  struct DensityAt {
    double time;
    Field values;
  };

  Field checked_start();
  void scan_time_features();
  /// A time with the same p, which is shared by all that have it.
  double density_time(double time) const { return is_stepwise() || !density_changes() ? last_knot_ : time; }

  const Field& first_density_;
  const Model& model_;
  EvolveOptions options_;
  std::optional<PowerLaw> law_;
  std::list<DensityAt> densities_;  // the most recent first
  std::optional<double> optimum_time_;
  std::optional<Allocation> optimum_;
  std::string optimum_shortfall_;
  std::optional<Advection> advection_;
  FeatureScan features_{.mesh = {0, 1}};
  Field start_, drift_;
  double scale_ = 1;
  double last_knot_ = 0;
};

/// Collective. int |p - q|
double moved_mass(const Field& p, const Field& q);

/// From how fast p changes in each part of a step: 0 if that is about even, and 1 if p jumps in one of them.
double abruptness(std::span<const double> rates);

}  // namespace equipart
