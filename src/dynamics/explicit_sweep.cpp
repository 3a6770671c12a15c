#include "dynamics/explicit_sweep.hpp"

#include "dynamics/dormand_prince.hpp"

namespace equipart {
namespace {

namespace method = dormand_prince;
using simd::Doubles, simd::load;

constexpr int last_stage = method::stages - 1;

struct Pull {
  Doubles force, curvature;
};

// Each gives, for one stage, the function that maps a pack's place and its S to its Pull.

auto force_of_formulas(ForceProgram& program, int count) {
  return [&program, count](double fraction, const double* s, bool with_curvature) {
    program.set(ForceProgram::fraction_slot, fraction);
    program.bind(ForceProgram::resource_slot, s);
    program.run(count, ForceProgram::force,
                1 + (with_curvature ? ForceProgram::curvature : ForceProgram::force));
    return
        [forces = program.output(ForceProgram::force), curvatures = program.output(ForceProgram::curvature)](
            int i, Doubles /*s*/) { return Pull{load(forces + i), load(curvatures + i)}; };
  };
}

template <class Terms>
auto force_of_power_law(const Terms& terms, const double* density, std::span<const Trend> trends) {
  return [=](double fraction, const double* /*s*/, bool /*with_curvature*/) {
    std::array<double, Terms::budgets> multipliers{};
    for (int j = 0; j < Terms::budgets; ++j) multipliers[j] = trends[j](fraction);
    return [=](int i, Doubles s) {
      const Doubles pull = load(density + i) * terms.strength(i),
                    gain = pull == 0 ? pull : pull / terms.raised(s);
      return Pull{gain - terms.total_price(i, multipliers), terms.exponent() * gain / s};
    };
  };
}

}  // namespace

ExplicitSweep::ExplicitSweep(const Setting& setting, const MotionScales& scales)
    : setting_(setting),
      scales_(scales),
      least_friction_(setting.options().friction.extremes().low),
      program_(setting),
      pool_(setting, scales) {}

/// Writes the end of each site that the step suits, and the start of each that is left over.
template <class Force>
void ExplicitSweep::step_block(const Leg& leg, std::size_t first, int count, const double* resource,
                               const double* momentum, const Force& force, const Kinetics kinetics,
                               MotionSums<double>& sums) {
  const MotionScales scales = scales_;
  const double whole_step = leg.drive.step, step = (leg.to - leg.from) * whole_step;
  const double* friction = setting_.options().friction.batch(first);
  const Doubles zero{}, infinite = simd::splat<double>(INFINITY);
  const auto force_at = [&](int stage) {
    return force(std::lerp(leg.from, leg.to, method::times[stage]),
                 stage == 0 ? start_.data() : stage_.data(), stage == last_stage);
  };
  const auto combined = [](const auto& columns, const method::Row& weights, auto terms, int i) {
    Doubles sum = weights[0] * load(&columns[0][i]);
    simd::unrolled<terms - 1>([&](int n) {
      if (weights[n + 1] != 0) sum += weights[n + 1] * load(&columns[n + 1][i]);
    });
    return sum;
  };

  // A bound holds up a site that rests on it.
  const double *lower = setting_.model().lower.batch(first), *upper = setting_.model().upper.batch(first);
  for (int i = 0; i < count; i += simd::width) {
    const auto still = load(momentum + i) == 0;
    simd::store(&least_force_[i], (still & (load(&start_[i]) == load(lower + i))) ? zero : -infinite);
    simd::store(&most_force_[i], (still & (load(&start_[i]) == load(upper + i))) ? zero : infinite);
  }
  const auto net = [&](int i, Doubles pull, Doubles v) {
    return simd::clamp(pull, load(&least_force_[i]), load(&most_force_[i])) - load(friction + i) * v;
  };

  double *end_resource = leg.resource.data() + first, *end_momentum = leg.momentum.data() + first,
         *give = leg.give.data() + first;
  // Each stage fetches one array for a later block.
  const std::array<const double*, last_stage> streams{
      resource, momentum, leg.drive.densities[0]->data() + first, end_resource, end_momentum, give};
  simd::unrolled<last_stage>([&](auto stage) {
    const auto pull = force_at(stage);
    for (int i = 0; i < count; i += simd::width) {
      Doubles pi = load(momentum + i);
      if constexpr (stage > 0) pi += step * combined(accelerations_, method::weights[stage], stage, i);
      const Doubles v = kinetics.velocity(pi);
      simd::fetch_ahead(streams[stage] + i);
      simd::store(&velocities_[stage][i], v);
      simd::store(&accelerations_[stage][i],
                  net(i, pull(i, load(&(stage == 0 ? start_ : stage_)[i])).force, v));
      simd::store(&stage_[i],
                  load(&start_[i]) + step * combined(velocities_, method::weights[stage + 1],
                                                     std::integral_constant<int, stage + 1>{}, i));
    }
  });

  // The rest is in several short loops, whose turns the processor can overlap.
  const auto pull = force_at(last_stage);
  const std::integral_constant<int, last_stage> before;
  Column end_pi, end_v, end_acceleration, compliance, curvature, errors;
  for (int i = 0; i < count; i += simd::width) {
    const Doubles pi =
        load(momentum + i) + step * combined(accelerations_, method::weights[last_stage], before, i);
    const Doubles mobility = kinetics.mobility(pi);
    const Pull end = pull(i, load(&stage_[i]));
    simd::store(&end_pi[i], pi);
    simd::store(&end_v[i], pi * mobility);
    simd::store(&end_acceleration[i], net(i, end.force, pi * mobility));
    simd::store(&compliance[i], kinetics.compliance(mobility));
    simd::store(&curvature[i], end.curvature);
  }
  for (int i = 0; i < count; i += simd::width) {
    const Doubles v = load(&end_v[i]), acceleration = load(&end_acceleration[i]);
    const Doubles s_error =
        simd::abs(combined(velocities_, method::error, before, i) + method::error[last_stage] * v) +
        kinetics.unseen_error(load(&velocities_[0][i]), v);
    const Doubles pi_error =
        combined(accelerations_, method::error, before, i) + method::error[last_stage] * acceleration;
    simd::store(&errors[i],
                step * scales.error(load(&stage_[i]), s_error, load(&end_pi[i]), pi_error, acceleration));
  }
  Column z_squared, impulse;
  for (int i = 0; i < count; i += simd::width) {
    const SiteResponse response =
        SiteResponse::of(whole_step, load(&compliance[i]), load(friction + i), load(&curvature[i]));
    simd::store(give + i, response.give);
    simd::store(&z_squared[i], response.z_squared);
    simd::store(&impulse[i], response.impulse);
  }

  const double* weights = setting_.measure().weights(first);
  Column counted;
  for (int i = 0; i < count; i += simd::width) {
    // One that has turned round went farther than either end.
    const Doubles start = load(&start_[i]), s = load(&stage_[i]), first_v = load(&velocities_[0][i]),
                  pi = load(&end_pi[i]);
    const Doubles turn = first_v * load(&end_v[i]) < 0 ? start + step / 2 * first_v : start;
    const auto rests =
        (s == start) & (pi == 0) & ((load(&least_force_[i]) == 0) | (load(&most_force_[i]) == 0));
    const auto clear = (simd::min(s, turn) > walls_.low(i) + scales.reach()) &
                       (simd::max(s, turn) < walls_.high(i) - scales.reach());
    const auto done =
        (load(&errors[i]) <= 1) & (rests | (clear & (load(&z_squared[i]) < SiteResponse::stiff)));
    simd::store(end_resource + i, done ? s : start);
    simd::store(end_momentum + i, done ? pi : load(momentum + i));
    simd::store(give + i, rests ? zero : load(give + i));
    simd::store(&left_over_[i], done ? zero : simd::splat(1.0));
    simd::store(&counted[i], done ? load(weights + i) : zero);
  }
  MotionSums<Doubles> packs;
  simd::for_each_pack<double>(count, [&](int i, auto keep) {
    const Doubles weight = keep(load(&counted[i])),
                  mean_v = (load(&stage_[i]) - load(&start_[i])) * (1 / step);
    const SiteResponse response{load(&compliance[i]), load(&curvature[i]), load(&impulse[i]), load(give + i),
                                load(&z_squared[i])};
    response.add_to(packs, response.give != 0 ? weight : zero);
    packs.weight += weight;
    packs.pace += weight != 0 ? weight * load(&errors[i]) : zero;
    packs.transport +=
        weight != 0 ? weight * kinetics.mean_transport(load(&velocities_[0][i]), mean_v, load(&end_v[i]))
                    : zero;
  });
  packs.transport *= step;
  sums.add(packs);
}

bool ExplicitSweep::advance(const Leg& leg, const Field& resource, const Field& momentum,
                            MotionSums<double>& sums) {
  const LoggedEvent event("MoveSites");
  const Drive& drive = leg.drive;
  const Model& model = setting_.model();
  const bool all_stiff =
      setting_.kinetics().is_linear() && std::pow(least_friction_ * drive.step, 2) >= SiteResponse::stiff;
  const bool uses_law = setting_.power_law() && !setting_.density_changes();
  const std::vector<double> unused(drive.multipliers.size());
  program_.set_multipliers(drive.multipliers);
  pool_.begin(leg);

  for (std::size_t first = 0; first < resource.size(); first += block_size) {
    const int count = static_cast<int>(std::min<std::size_t>(block_size, resource.size() - first));
    const double* pi = momentum.data() + first;
    if (!uses_law) program_.move_to(first, count);
    walls_.find(program_, ForceProgram::first_kink, uses_law ? 0 : program_.kinks(), model.lower.batch(first),
                model.upper.batch(first), resource.data() + first, count);
    for (int i = 0; i < count; i += simd::width)
      simd::store(&start_[i], walls_.within(i, load(resource.data() + first + i)));

    const auto step_with = [&](const auto& force) {
      setting_.kinetics().fused([&](Kinetics kinetics) {
        step_block(leg, first, count, resource.data() + first, pi, force, kinetics, sums);
      });
    };
    if (all_stiff) {
      std::copy_n(start_.begin(), count, leg.resource.data() + first);
      std::memmove(leg.momentum.data() + first, pi, count * sizeof(double));
      left_over_.fill(1);
    } else if (uses_law) {
      setting_.power_law()->with_terms(first, count, unused, [&](const auto& terms) {
        step_with(force_of_power_law(terms, drive.densities[0]->data() + first, drive.multipliers));
      });
    } else {
      for (int n = 0; n < 3; ++n)
        program_.bind(ForceProgram::first_density_slot + n, drive.densities[n]->data() + first);
      step_with(force_of_formulas(program_, count));
    }
    if (simd::sum(count, [&](int i) { return load(&left_over_[i]); }) > 0 &&
        !pool_.take(first, std::span(left_over_.data(), count)))
      return false;
  }
  return pool_.finish(sums);
}

}  // namespace equipart
