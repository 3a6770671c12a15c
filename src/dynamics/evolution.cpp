#include "equipart/dynamics/evolution.hpp"

#include <cmath>

#include "dynamics/carried_flow.hpp"
#include "dynamics/gradient_flow.hpp"
#include "dynamics/hamiltonian.hpp"
#include "dynamics/least_cost.hpp"
#include "dynamics/playback.hpp"
#include "dynamics/time_stepper.hpp"
#include "dynamics/trouble.hpp"
#include "space/integration.hpp"

namespace equipart {
namespace {

double distance_between(const Field& a, const Field& b) { return root_mean_square(std::minus(), a, b); }

}  // namespace

struct Evolution::State {
  State(const Field& density, const Model& model, EvolveOptions options)
      : setting(density, model, std::move(options)), scheme(make_scheme()), stepper(*scheme, setting) {}

  std::unique_ptr<Scheme> make_scheme() {
    const EvolveOptions& options = setting.options();
    if (options.kind == Dynamics::least_cost) {
      least_cost.emplace(setting);
      return std::make_unique<Playback>(
          setting, [this](double time, Field& resource) { return least_cost->at(time, resource); });
    }
    if (options.kind == Dynamics::gradient) {
      if (options.motion) return std::make_unique<CarriedFlow>(setting);
      return std::make_unique<GradientFlow>(setting);
    }
    if (options.alpha > 1) return std::make_unique<Hamiltonian>(setting);
    return std::make_unique<Playback>(setting, [this](double time, Field& resource) {
      const Allocation& optimum = setting.optimum(time);
      std::ranges::copy(optimum.resource, resource.begin());
      return optimum.multipliers;
    });
  }

  /// Null if none is left. A least-cost path has accounted for them already.
  const FeatureScan::Switch* find_next_switch() const {
    const auto& switches = setting.get_features().switches;
    const auto next = std::ranges::upper_bound(switches, stepper.time(), {}, &FeatureScan::Switch::after);
    return next != switches.end() && !least_cost ? &*next : nullptr;
  }

  /// Steps end just before a switch of a formula. This restarts just after it, but not after `limit`.
  void pass_switches(double limit) {
    const double margin = time_rounding * setting.get_features().mesh.back();
    for (const auto* next = find_next_switch();
         next != nullptr && next->before <= stepper.time() + margin && stepper.time() < limit;
         next = find_next_switch()) {
      const double time = limit <= next->after + margin ? limit : next->after;
      scheme->feel_jump(time);
      stepper.skip_to(time);
    }
  }

  std::optional<TimeStepper::Cause> take_step(double limit) {
    try {
      pass_switches(limit);
      if (stepper.time() == limit) return std::nullopt;
      if (auto cause = stepper.step_towards(next_stop(limit), setting.compute_local_max_step(stepper.time())))
        return cause;
      pass_switches(limit);
      return std::nullopt;
    } catch (const InputError& error) {
      return TimeStepper::Cause{error.what(), false};
    }
  }

  /// The next switch, or the next knot unless it is within rounding of the present or of `limit`.
  double next_stop(double limit) const {
    if (const FeatureScan::Switch* next = find_next_switch()) limit = std::min(limit, next->before);
    if (!least_cost && !setting.density_changes()) return limit;
    const std::vector<double>& knots =
        least_cost ? least_cost->knots() : setting.options().changing_density->knots;
    const auto knot = std::ranges::upper_bound(knots, stepper.time() * (1 + time_rounding));
    return knot != knots.end() && *knot < limit * (1 - time_rounding) ? *knot : limit;
  }

  void take_any_jump() {
    const auto knot = setting.pass_knots(stepper.time());
    if (!knot) return;
    if (setting.options().before_jump) setting.options().before_jump(*knot, scheme->resource());
    scheme->feel_jump(stepper.time());
    stepper.restart();
  }

  /// In moving coordinates the forces never balance, so this is the change of S while the motion rearranges
  /// it. An oscillating field stands still for a moment at each turn, so two steps count.
  double unrest(double step) {
    if (setting.advection() == nullptr) return scheme->unrest();
    const double change = before ? distance_between(scheme->resource(), *before) / setting.scale() : INFINITY;
    before = scheme->resource().clone();
    const double now = change / (step * setting.pace());
    return std::max(now, std::exchange(last_unrest, now));
  }

  Setting setting;
  std::optional<LeastCost> least_cost;
  std::unique_ptr<Scheme> scheme;
  TimeStepper stepper;
  std::string failure;
  bool steady = false;
  std::optional<Field> before;
  double last_unrest = INFINITY;
  std::optional<double> optimum_size;
};

Evolution::Evolution(const Field& density, const Model& model, EvolveOptions options)
    : state_(std::make_unique<State>(density, model, std::move(options))) {}
Evolution::Evolution(Evolution&&) noexcept = default;
Evolution& Evolution::operator=(Evolution&&) noexcept = default;
Evolution::~Evolution() = default;

bool Evolution::prepare() { return state_->least_cost && state_->least_cost->improve(); }

std::optional<double> Evolution::share_prepared() const {
  return state_->least_cost ? state_->least_cost->share_done() : std::nullopt;
}

void Evolution::keep(Archive& archive) {
  State& state = *state_;
  if (state.least_cost) state.least_cost->keep(archive);
  state.scheme->keep(archive);
  state.stepper.keep(archive);
  state.setting.pass_knots(time());
  bool compares = state.before.has_value();
  archive.scalars("steady", state.steady, state.last_unrest, compares);
  if (compares && archive.is_loading()) state.before = resource().clone();
}

bool Evolution::advance(double limit) {
  while (prepare()) {
  }
  State& state = *state_;
  const double start = time();
  if (start >= limit || state.steady || !state.failure.empty()) return false;
  if (const auto cause = state.take_step(limit)) {
    state.failure = fmt::format("stopped at t = {:.8g}: {}", time(), cause->text);
    if (cause->is_numerical)
      state.failure += "; " + locate_trouble(state.setting, resource(), state.scheme->heading());
    return false;
  }
  state.take_any_jump();
  const EvolveOptions& options = state.setting.options();
  state.steady = options.stop_when_steady && state.unrest(time() - start) <= options.tolerance;
  return true;
}

bool Evolution::advance_to(double time) {
  while (advance(time)) {
  }
  return report().converged();
}

double Evolution::time() const { return state_->stepper.time(); }
bool Evolution::has_stopped_steady() const { return state_->steady; }
const Field& Evolution::resource() const { return state_->scheme->resource(); }
const Field* Evolution::momentum() const { return state_->scheme->momentum(); }
const Moment& Evolution::moment() const { return state_->scheme->moment(); }
std::optional<double> Evolution::total_cost() {
  while (prepare()) {
  }
  return state_->least_cost ? std::optional(state_->least_cost->total_cost()) : std::nullopt;
}
SolveReport Evolution::report() const {
  return {state_->stepper.steps(),
          state_->failure.empty() && state_->least_cost ? state_->least_cost->shortfall() : state_->failure};
}
int Evolution::rejected_steps() const { return state_->stepper.rejected_steps(); }
const Field& Evolution::density() { return state_->setting.density(time()); }
std::vector<double> Evolution::multipliers() { return state_->scheme->multipliers(time()); }

double Evolution::distance_to_optimum() {
  const Allocation* optimum = state_->setting.optimum_if_any(time());
  if (optimum == nullptr) return NAN;
  std::optional<double>& size = state_->optimum_size;
  if (!size || state_->setting.density_changes()) size = root_mean_square(optimum->resource);
  return distance_between(resource(), optimum->resource) / (*size > 0 ? *size : state_->setting.scale());
}

}  // namespace equipart
