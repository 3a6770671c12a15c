#include "dynamics/setting.hpp"

#include <cmath>

#include "allocation/appraiser.hpp"
#include "dynamics/feasible_state.hpp"
#include "model/site_features.hpp"

namespace equipart {
namespace {

bool velocity_changes(const EvolveOptions& options) {
  return options.motion &&
         std::ranges::any_of(options.motion->velocity, [](const Formula& g) { return g.uses(time_name); });
}

void validate(const EvolveOptions& options) {
  const bool least_cost = options.kind == Dynamics::least_cost;
  const bool changes = options.changing_density || velocity_changes(options);
  if (!(options.tolerance >= 1e-12 && options.tolerance <= 0.1))
    throw InputError("the tolerance must be from 1e-12 to 0.1");
  if (!(options.alpha >= 1 && options.alpha <= 2))
    throw InputError("alpha is {}; it must be from 1 to 2", options.alpha);
  if ((least_cost || changes) && !(options.horizon >= 0 && options.horizon < INFINITY))
    throw InputError("a least-cost path, and anything that depends on t, needs a finite horizon");
  if (options.stop_when_steady && (least_cost || changes))
    throw InputError(
        "there is no steady state to stop at on a least-cost path, or while the density or the velocity "
        "depends on t");
  if (least_cost && options.changing_density && options.changing_density->is_stepwise)
    throw InputError("a least-cost path is planned ahead, so it cannot follow events as they arrive");

  if (options.kind == Dynamics::gradient) {
    require_values(options.friction, "the friction", "a gradient flow needs it positive and finite",
                   [](double k) { return k > 0 && std::isfinite(k); });
  } else if (!least_cost) {
    require_values(options.friction, "the friction", "it must be finite and not negative",
                   [](double k) { return k >= 0 && std::isfinite(k); });
  } else if (options.alpha == 1 || options.motion || options.fixed_multipliers) {
    throw InputError(
        "a least-cost path needs alpha above 1, no velocity, and multipliers that hold the budgets");
  }
}

}  // namespace

Setting::Setting(const Field& density, const Model& model, EvolveOptions options)
    : first_density_(density), model_(model), options_(std::move(options)) {
  model.validate(measure());
  const auto is_zero = [](const Formula& g) { return g.constant() == 0.0; };
  if (options_.motion) {
    if (std::ssize(options_.motion->velocity) != measure().dimension()) {
      throw InputError("the velocity has {} components, but the grid has {} axes",
                       options_.motion->velocity.size(), measure().dimension());
    }
    if (std::ranges::all_of(options_.motion->velocity, is_zero)) options_.motion.reset();
  }
  validate(options_);
  law_ = PowerLaw::recognise(density.shared_measure(), model);
  start_ = checked_start();
  if (const double mean = mean_magnitude(start_); mean > 0) scale_ = mean;
  scan_time_features();
  if (!options_.motion) return;
  advection_.emplace(*options_.motion, options_.horizon.value_or(0), density, options_.tolerance);
  drift_ = new_field();
}

void Setting::scan_time_features() {
  std::vector<Formula> formulas =
      velocity_changes(options_) ? options_.motion->velocity : std::vector<Formula>{};
  if (density_changes() && options_.changing_density->formula)
    formulas.push_back(*options_.changing_density->formula);
  const double horizon = options_.horizon.value_or(0);
  if (!(horizon > 0 && horizon < INFINITY)) return;
  features_.mesh = {0, horizon};
  if (formulas.empty()) return;
  const FeatureScanOptions limits{.high = horizon, .scale = horizon};
  features_ =
      scan_features(measure().comm(), formulas, time_name, make_site_domain(measure(), formulas), limits);
  if (!features_.is_complete) {
    throw InputError("the density or the velocity has more than {} switches or oscillations up to t = {:.8g}",
                     limits.max_count, horizon);
  }
}

Field Setting::checked_start() {
  if (options_.kind == Dynamics::hamiltonian && options_.alpha == 1) return optimum(0).resource.clone();
  if (!options_.initial) return default_start(first_density_, model_);
  require_feasible(first_density_, model_, *options_.initial);
  return std::move(*options_.initial);
}

std::optional<double> Setting::pass_knots(double time) {
  if (!is_stepwise()) return std::nullopt;
  const std::vector<double>& knots = options_.changing_density->knots;
  const auto next = std::ranges::upper_bound(knots, time * (1 + time_rounding));
  if (next == knots.begin() || *std::prev(next) == last_knot_) return std::nullopt;
  return last_knot_ = *std::prev(next);
}

const Field& Setting::density(double time) {
  time = density_time(time);
  if (time == 0) return first_density_;
  auto held = std::ranges::find(densities_, time, &DensityAt::time);
  if (held == densities_.end()) {
    if (densities_.size() < 3) densities_.push_back({NAN, new_field()});
    held = std::prev(densities_.end());
    held->time = NAN;  // in case filling fails
    options_.changing_density->fill(time, held->values);
    held->time = time;
  }
  densities_.splice(densities_.begin(), densities_, held);
  return held->values;
}

const Allocation* Setting::optimum_if_any(double time) {
  time = density_time(time);
  if (optimum_time_ != time) {
    const Field& now = density(time);
    optimum_time_ = time;
    optimum_.reset();
    try {
      optimum_ = allocate(now, model_, options_.optimum);
      optimum_shortfall_ = optimum_->report.shortfall;
    } catch (const InputError& error) {
      optimum_shortfall_ = error.what();
    }
  }
  return optimum_shortfall_.empty() ? &*optimum_ : nullptr;
}

const Allocation& Setting::optimum(double time) {
  if (const Allocation* found = optimum_if_any(time)) return *found;
  throw InputError("the static optimum at t = {:.8g} is needed, but {}", time, optimum_shortfall_);
}

Appraisal Setting::appraise(double time, const Field& resource, std::span<const double> multipliers) {
  const Field& now = density(time);
  const LoggedEvent event("Appraise");
  return equipart::appraise(now, model_, law_, resource, multipliers);
}

const Field* Setting::drift(double time, const Field& resource) {
  if (!advection_) return nullptr;
  advection_->rate(time, resource, Form::advective, drift_);
  return &drift_;
}

double Setting::longest_step() const {
  const bool has_formula = velocity_changes(options_) || may_jump();
  const double seeing = has_formula && options_.horizon > 0 ? *options_.horizon / 50 : INFINITY;
  return advection_ ? std::min(seeing, advection_->longest_step()) : seeing;
}

double Setting::compute_local_max_step(double time) {
  const std::vector<double>& mesh = features_.mesh;
  if (options_.kind == Dynamics::least_cost || (mesh.size() == 2 && features_.switches.empty()))
    return INFINITY;
  // Without an error estimate for a peak of the velocity or of the static optimum, it takes more steps.
  const bool follows_optimum = options_.kind == Dynamics::hamiltonian && options_.alpha == 1;
  const double span = follows_optimum || velocity_changes(options_) ? 0.125 : 1;
  const double max_step =
      mesh.size() > 2 ? features_.get_value(features_.get_index(time) + span) - time : INFINITY;
  if (!velocity_changes(options_)) return max_step;

  const auto next_node = std::upper_bound(mesh.begin() + 1, mesh.end() - 1, time);
  double start = *std::prev(next_node), end = *next_node;
  const auto next_switch =
      std::ranges::upper_bound(features_.switches, time, {}, &FeatureScan::Switch::after);
  if (next_switch != features_.switches.end()) end = std::min(end, next_switch->before);
  if (next_switch != features_.switches.begin()) start = std::max(start, std::prev(next_switch)->after);
  return std::min(max_step, advection_->compute_max_step(start, end, first_density_));
}

double moved_mass(const Field& p, const Field& q) {
  return integral_of([](auto a, auto b) { return simd::abs(a - b); }, p, q);
}

double abruptness(std::span<const double> rates) {
  const auto [least, most] = std::ranges::minmax(rates);
  return most > 0 ? std::max(1 - 3 * least / most, 0.0) : 0;
}

}  // namespace equipart
