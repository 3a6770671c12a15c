#include "dynamics/hamiltonian.hpp"

#include <bit>
#include <cmath>

#include "dynamics/descent.hpp"
#include "equipart/numerics/calculus.hpp"
#include "space/integration.hpp"

namespace equipart {
namespace {

using simd::Doubles, simd::load;

/// The integral of the energy that the loss would give up in a Newton step, or over the scale of S if that is
/// shorter.
double energy_at_hand(Setting& setting, const Field& resource) {
  const SiteTerms terms(setting.model());
  TermProgram program(setting.measure(), terms,
                      {terms.loss_slope, derivative(terms.loss_slope, resource_name)});
  double sum = 0;
  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    program.move_to(first, count);
    program.bind_density(setting.density(0).data() + first);
    program.evaluate(resource.data() + first, count, 0, 2);
    sum += simd::sum(count, [&](int i) {
      const Doubles slope = simd::abs(load(program.output(0) + i)),
                    bend = simd::abs(load(program.output(1) + i)), s = load(resource.data() + first + i);
      const Doubles energy =
          slope * simd::min(slope / bend, simd::splat(setting.scale())) + 1e-6 * bend * s * s;
      return energy < INFINITY ? load(setting.measure().weights(first) + i) * energy : Doubles{};
    });
  });
  return setting.measure().comm().sum(sum);
}

TermProgram program_for_rates(const Setting& setting) {
  const SiteTerms terms(setting.model());
  const bool fixed = setting.options().fixed_multipliers;
  return {setting.measure(),
          terms,
          {fixed ? terms.slope : terms.loss_slope, fixed ? 0 : derivative(terms.price_slope, resource_name)}};
}

}  // namespace

Hamiltonian::Hamiltonian(Setting& setting)
    : Scheme(setting),
      end_resource_(setting.new_field()),
      end_momentum_(setting.new_field()),
      give_(setting.new_field()),
      forecasts_(setting.model().constraints.size()),
      projection_(setting),
      scales_(prepare_start()),
      sweep_(setting, scales_),
      rate_program_(program_for_rates(setting)),
      frictionless_(setting.options().friction.extremes().high == 0),
      energy_(conserved_energy(moment_)) {}

MotionScales Hamiltonian::prepare_start() {
  const Model& model = setting_.model();
  std::vector<double> multipliers(forecasts_.size());
  Descent(setting_, 1).solve_at_start(resource_, multipliers, give_);
  for (std::size_t j = 0; j < forecasts_.size(); ++j) forecasts_[j].record(0, multipliers[j]);
  moment_.appraisal = setting_.appraise(0, resource_, multipliers);

  std::optional<Field> given = setting_.take_momentum();
  if (given)
    require_values(*given, "the initial momentum", "it must be finite",
                   [](double pi) { return std::isfinite(pi); });
  momentum_ = given ? std::move(*given) : setting_.new_field();
  if (given || setting_.advection() != nullptr) {
    std::ranges::copy(resource_, end_resource_.begin());
    const auto start = read_state(0, momentum_.data());
    // The grid's own error enters the rate at which the motion changes a budget.
    if (!start || (given && start->first_leak > (setting_.advection() != nullptr ? 1e-2 : 1e-8))) {
      throw InputError(
          "the initial momentum would break a budget: the integral of f'(S) dS/dt must be 0, but is {:.3g} "
          "of that of its size",
          start ? start->first_leak : 1);
    }
    std::swap(momentum_, end_momentum_);
    moment_.kinetic_energy = start->kinetic_energy;
  }

  double energy = energy_at_hand(setting_, resource_) + moment_.kinetic_energy;
  for (std::size_t j = 0; j < model.constraints.size(); ++j)
    energy += std::abs(multipliers[j]) * moment_.appraisal.spent_size[j] / 2;
  energy = energy > 0 ? energy / setting_.measure().total() : 1;
  return {setting_.options().tolerance, setting_.floor(), energy,
          std::pow(energy, setting_.kinetics().energy_share())};
}

double Hamiltonian::first_step() const {
  return 0.3 * std::pow(scales_.tolerance, 1.0 / order()) * setting_.scale() * scales_.momentum /
         scales_.energy;
}

double Hamiltonian::typical_momentum(double kinetic_energy) const {
  const double share = setting_.kinetics().energy_share();
  return std::pow(kinetic_energy / (share * setting_.measure().total()), share);
}

double Hamiltonian::unrest() const {
  const double speed = std::pow(typical_momentum(moment_.kinetic_energy) / scales_.momentum,
                                1 / (setting_.options().alpha - 1));
  return std::max(moment_.appraisal.residual, speed);
}

std::vector<double> Hamiltonian::multipliers(double time) {
  std::vector<double> now;
  for (const Trend& trend : drive_for(time, 0).multipliers) now.push_back(trend[0]);
  return now;
}

Drive Hamiltonian::drive_for(double time, double step) {
  const std::array times{time, time + step / 2, time + step};
  const bool fixed = setting_.options().fixed_multipliers;
  Drive drive{step, {}, {}, fixed || forecasts_.empty() ? INFINITY : compliance_};
  std::vector<Forecast> of_optimum(forecasts_.size());
  for (int n = 0; n < 3; ++n) {
    drive.densities[n] = &setting_.density(times[n]);
    for (std::size_t j = 0; j < forecasts_.size() && fixed; ++j)
      of_optimum[j].record(n / 2.0, setting_.optimum(times[n]).multipliers[j]);
  }
  for (std::size_t j = 0; j < forecasts_.size(); ++j) {
    Trend trend = fixed ? of_optimum[j].fit(0, 1) : forecasts_[j].trend(time, step > 0 ? step : 1);
    const double latest = forecasts_[j].latest();
    const bool changes_sign = !(std::min({trend(0) * latest, trend(0.5) * latest, trend(1) * latest}) > 0);
    if (!fixed && changes_sign && setting_.model().constraints[j].relation != Relation::equal)
      trend = {{latest}};
    drive.multipliers.push_back(trend);
  }
  return drive;
}

std::optional<MotionSums<double>> Hamiltonian::move_sites(const Drive& drive) {
  const Comm& comm = setting_.measure().comm();
  MotionSums<double> sums;
  const auto sweep = [&](double from, double to, const Field& resource, const Field& momentum) {
    return !comm.any(
        !sweep_.advance({drive, from, to, end_resource_, end_momentum_, give_}, resource, momentum, sums));
  };
  Advection* advection = setting_.advection();
  if (!sweep(0, advection != nullptr ? 0.5 : 1, resource_, momentum_)) return std::nullopt;
  if (advection != nullptr) {
    advection->carry(time_, step_, end_resource_, Form::advective);
    advection->carry(time_, step_, end_momentum_, Form::flux);
    if (!sweep(0.5, 1, end_resource_, end_momentum_)) return std::nullopt;
  }
  auto values = std::bit_cast<std::array<double, MotionSums<double>::members.size()>>(sums);
  comm.reduce(std::span<double>(values), MPI_SUM);
  return std::bit_cast<MotionSums<double>>(values);
}

/// What the parabola through three values of p leaves out, from how far it bends.
double Hamiltonian::error_of_density(const Drive& drive) const {
  if (!setting_.density_changes()) return 0;
  const auto& [start, middle, end] = drive.densities;
  const double bend =
      integral_of([](auto a, auto b, auto c) { return simd::abs(b - (a + c) / 2); }, *start, *middle, *end);
  const double jump = setting_.may_jump()
                          ? abruptness(std::array{moved_mass(*start, *middle), moved_mass(*middle, *end)})
                          : 0;
  return std::min(1.0, drive.step * scales_.energy / (scales_.momentum * setting_.scale())) * bend *
         (0.1 * std::sqrt(bend) + jump);
}

std::optional<double> Hamiltonian::attempt(double time, double step) {
  time_ = time;
  step_ = step;
  const Drive drive = drive_for(time, step);
  const auto sums = move_sites(drive);
  if (!sums) return std::nullopt;

  // A wrong multiplier shows in the momentum of loose sites, as far as friction lets it, and in S at stiff
  // ones. Both friction and stiffness make them forget the early part of the step.
  const double kept = sums->compliance > 0 ? sums->impulse / sums->compliance : 1;
  const double stiff = sums->compliance > 0 ? sums->stiff_share / sums->compliance : 0;
  const double seen_fraction = 1 - (1 - stiff) * kept / (1 + kept);
  Projection::Reactions felt;
  for (const Trend& trend : drive.multipliers) {
    felt.multipliers.push_back(trend(seen_fraction));
    felt.impulses.push_back(trend(seen_fraction) * (1 - stiff) * kept * step);
  }
  const double mean_give =
      setting_.kinetics().is_linear() && sums->compliance > 0 ? sums->give / sums->compliance : 0;
  const auto outcome = projection_.onto_constraints(
      {end_resource_, end_momentum_, give_, setting_.drift(time + step, end_resource_), mean_give}, felt);
  if (!outcome) return std::nullopt;

  seen_at_ = time + seen_fraction * step;
  seen_.clear();
  bool presses_on_inequality = false;
  for (std::size_t j = 0; j < forecasts_.size(); ++j) {
    seen_.push_back(stiff * outcome->reactions.multipliers[j] +
                    outcome->reactions.impulses[j] / (kept * step));
    presses_on_inequality |= setting_.model().constraints[j].relation != Relation::equal && seen_[j] != 0;
  }
  lost_energy_ = sums->stops > 0 || presses_on_inequality;
  kicked_ = outcome->kicked;
  compliance_ =
      sums->compliance > 0 ? setting_.measure().total() * sums->compliance / sums->weight : INFINITY;
  step_transport_ = sums->transport;
  end_kinetic_energy_ = outcome->kinetic_energy;

  // The projection would be exact if all sites responded alike. They differ as far as the step is long for
  // them.
  const double coupling =
      std::sqrt(sums->liveliness / sums->weight) * (outcome->moved + outcome->kicked / scales_.momentum);
  // A bounce within the step gives the multipliers a spike, which the projection does not return the energy
  // of.
  const double spike = sums->contacts > 0 || presses_on_inequality
                           ? 0
                           : sums->compliance / sums->weight * kicked_ * kicked_ / scales_.energy;
  error_ =
      std::max({(setting_.kinetics().is_linear() ? 0.05 : 0.25) * coupling, spike, error_of_density(drive)});
  // Two more pace the next step, but never reject this one: the sites, which have met their own tolerance,
  // and the last step's error, since a forecast is at times right by chance.
  const double last = last_error_ * std::pow(step / last_step_, order());
  return std::max(error_, scales_.tolerance *
                              std::min(std::max(sums->pace / sums->weight, last / scales_.tolerance), 0.99));
}

Moment Hamiltonian::moment_at_end(double time) {
  const std::vector<double> multipliers =
      setting_.options().fixed_multipliers ? setting_.optimum(time).multipliers : seen_;
  return {setting_.appraise(time, end_resource_, multipliers), end_kinetic_energy_,
          moment_.transport_cost + step_transport_};
}

void Hamiltonian::take_end(Moment end) {
  for (std::size_t j = 0; j < forecasts_.size(); ++j) forecasts_[j].record(seen_at_, seen_[j]);
  moment_ = std::move(end);
  std::swap(resource_, end_resource_);
  std::swap(momentum_, end_momentum_);
}

bool Hamiltonian::accept() {
  Moment end = moment_at_end(time_ + step_);
  if (!setting_.density_changes() && setting_.advection() == nullptr && !keep_energy(end)) return false;
  take_end(std::move(end));
  last_error_ = error_;
  last_step_ = step_;
  return true;
}

/// The multipliers jump with p, so their past foretells nothing.
void Hamiltonian::feel_jump(double time) {
  std::vector<double> now = multipliers(time);
  Descent(setting_, 1).solve(time, resource_, now, give_);
  forecasts_.assign(now.size(), {});
  for (std::size_t j = 0; j < now.size(); ++j) forecasts_[j].record(time, now[j]);
  moment_.appraisal = setting_.appraise(time, resource_, now);
}

double Hamiltonian::conserved_energy(const Moment& moment) {
  double energy = moment.energy();
  for (std::size_t j = 0; j < forecasts_.size() && setting_.options().fixed_multipliers; ++j)
    energy += setting_.optimum(0).multipliers[j] * moment.appraisal.spent[j];
  return energy;
}

/// Scales the momentum at the end, by no more than the step's own error, so that the energy does not rise,
/// and does not fall either where nothing takes any. That keeps it along the constraints. False if a shorter
/// step should be tried.
bool Hamiltonian::keep_energy(Moment& end) {
  constexpr int most_retries = 8;
  const bool conserves = frictionless_ && !lost_energy_;
  const double excess = conserved_energy(end) - energy_,
               size = end.appraisal.cost_size + scales_.energy * setting_.measure().total();
  // Near rest, a slight error in the energy would take a large change of the momentum, so shorter steps come
  // first.
  const bool lively = end.kinetic_energy > 1e-3 * scales_.energy * setting_.measure().total();
  has_started_ |= lively;
  if (end.kinetic_energy > 0 &&
      (conserves ? lively : excess > 1e-14 * size && (has_started_ || energy_retries_ > 1))) {
    const double share = setting_.kinetics().energy_share();
    const double most = 10 * scales_.tolerance + (10 * scales_.tolerance * scales_.momentum + 2 * kicked_) /
                                                     typical_momentum(end.kinetic_energy);
    const double factor = std::clamp(std::pow(std::max(1 - excess / end.kinetic_energy, 0.0), share),
                                     1 - most, 1 + std::min(most, 0.1));
    for (double& pi : end_momentum_) pi *= factor;
    end.kinetic_energy *= std::pow(factor, 1 / share);
  }
  if (conserves) return true;
  if (conserved_energy(end) - energy_ > 1e-10 * size && energy_retries_++ < most_retries) return false;
  energy_retries_ = 0;
  energy_ = conserved_energy(end);
  return true;
}

void Hamiltonian::keep(Archive& archive) {
  Scheme::keep(archive);
  archive.field("momentum", momentum_);
  archive.scalars("hamiltonian", energy_, energy_retries_, has_started_, last_error_, last_step_,
                  compliance_);
  for (std::size_t j = 0; j < forecasts_.size(); ++j)
    forecasts_[j].keep(archive, fmt::format("forecast_{}", j));
}

}  // namespace equipart
