// The Hamiltonian field as PETSc's own methods see it.
//
// They integrate P = Pi + sum mu_j f_j', whose rate is free of the multipliers. Each mu_j is the
// impulse that brings P along the constraints, so this stays regular at rest.

#include <cmath>

#include "allocation/site_solver.hpp"
#include "dynamics/feasible_state.hpp"
#include "dynamics/hamiltonian.hpp"

namespace equipart {

using simd::Doubles, simd::load;

/// Takes P at end_resource_, and leaves Pi in end_momentum_.
std::optional<Projection::Outcome> Hamiltonian::read_state(double time, const double* momentum) {
  const Model& model = setting_.model();
  std::copy_n(momentum, end_momentum_.size(), end_momentum_.begin());
  std::ranges::fill(give_, 1);
  auto outcome = projection_.along_constraints(
      {end_resource_, end_momentum_, give_, setting_.drift(time, end_resource_)},
      std::vector<double>(forecasts_.size()));
  for (std::size_t site = 0; site < end_momentum_.size(); site += simd::lanes<double>) {
    const Doubles pi = load(end_momentum_.data() + site);
    const auto stopped = presses_on_bound(pi, load(end_resource_.data() + site),
                                          load(model.lower.batch(site)), load(model.upper.batch(site)));
    simd::store(end_momentum_.data() + site, stopped ? Doubles{} : pi);
  }
  return outcome;
}

bool Hamiltonian::rate(double time, const double* state, double* derivative) {
  const std::size_t sites = resource_.size();
  read_within_bounds(state, end_resource_);
  const auto outcome = read_state(time, state + sites);
  if (!outcome) return false;
  const Field* drift = setting_.drift(time, end_resource_);
  if (drift != nullptr) setting_.advection()->rate(time, end_momentum_, Form::flux, give_);
  rate_program_.set_multipliers(setting_.options().fixed_multipliers ? setting_.optimum(time).multipliers
                                                                     : outcome->reactions.impulses);
  const Field& density = setting_.density(time);
  bool finite = true;
  Batch velocities;
  for_each_batch(sites, [&](std::size_t first, int count) {
    rate_program_.move_to(first, count);
    rate_program_.bind_density(density.data() + first);
    rate_program_.evaluate(end_resource_.data() + first, count, 0, 2);
    for (int i = 0; i < count; i += simd::lanes<double>)
      simd::store(&velocities[i], setting_.kinetics().velocity(load(end_momentum_.data() + first + i)));
    for (int i = 0; i < count; ++i) {
      const std::size_t site = first + i;
      derivative[site] = velocities[i] + (drift != nullptr ? (*drift)[site] : 0);
      derivative[sites + site] = rate_program_.output(1)[i] * derivative[site] - rate_program_.output(0)[i] -
                                 setting_.options().friction[site] * velocities[i] +
                                 (drift != nullptr ? give_[site] : 0);
      finite &= std::isfinite(derivative[sites + site]);
    }
  });
  return !setting_.measure().comm().any(!finite);
}

bool Hamiltonian::adopt(double time, double step, const double* state) {
  std::copy_n(state, end_resource_.size(), end_resource_.begin());
  if (!restore_feasibility(setting_, end_resource_)) return false;
  const auto outcome = read_state(time, state + resource_.size());
  if (!outcome) return false;
  seen_at_ = time - step / 2;
  seen_ = outcome->reactions.impulses;
  for (double& multiplier : seen_) multiplier /= step;
  end_kinetic_energy_ = outcome->kinetic_energy;
  step_transport_ =
      step / 2 * (moment_.kinetic_energy + end_kinetic_energy_) / (setting_.options().alpha - 1);
  Moment end = moment_at_end(time);
  if (!std::isfinite(end.energy())) return false;
  take_end(std::move(end));
  return true;
}

}  // namespace equipart
