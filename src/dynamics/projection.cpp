#include "dynamics/projection.hpp"

#include "allocation/site_solver.hpp"
#include "dynamics/descent.hpp"

namespace equipart {
namespace {

using simd::Doubles, simd::load;

enum Sum { moved_sum, kicked_sum, kinetic_sum };

}  // namespace

Projection::Projection(const Setting& setting)
    : setting_(setting), program_(setting.measure(), SiteTerms(setting.model()), {}) {}

std::optional<Projection::Outcome> Projection::onto_constraints(const Target& target, const Reactions& felt) {
  return project(target, felt, true);
}

std::optional<Projection::Outcome> Projection::along_constraints(const Target& target,
                                                                 std::vector<double> impulses) {
  return project(target, {std::vector<double>(impulses.size()), std::move(impulses)}, false);
}

std::optional<Projection::Outcome> Projection::project(const Target& target, const Reactions& felt,
                                                       bool moves) {
  const Model& model = setting_.model();
  outcome_ = {.reactions = felt};
  pass(target, felt);
  if (!spending_.bounded || !leak_.bounded) return std::nullopt;
  if (model.constraints.empty() || setting_.options().fixed_multipliers) return outcome_;

  const Reactions& now = outcome_.reactions;
  const auto spending_at = [&](const std::vector<double>& trial) {
    if (trial != now.multipliers) pass(target, {trial, now.impulses});
    return spending_;
  };
  const auto leak_at = [&](const std::vector<double>& trial) {
    if (trial != now.impulses) pass(target, {now.multipliers, trial});
    return leak_;
  };
  if (moves && !model.has_inequality()) {
    // Both first Newton steps in one pass, which is the last for linear budgets and alpha = 2.
    Reactions next = felt;
    const auto first_step = [](const std::vector<Constraint>& constraints, const Respond& respond,
                               std::vector<double>& values) {
      const MultiplierSearch found =
          search_multipliers(constraints, respond, values, {.tolerance = 1e-15, .passes = 1});
      if (found.violation > 1e-15)
        std::ranges::transform(values, found.correction, values.begin(), std::plus());
    };
    first_step(model.constraints, spending_at, next.multipliers);
    if (setting_.kinetics().is_linear())
      first_step(on_rates(model.constraints, {}, {}, {}), leak_at, next.impulses);
    pass(target, next);
  }
  if (moves &&
      !(search_multipliers(model.constraints, spending_at, now.multipliers, {2e-11, 30}).violation <= 8e-11))
    return std::nullopt;

  std::vector<double> guess = now.impulses;
  const std::vector<Constraint> on_leaks =
      on_rates(model.constraints, spending_.spent, spending_.size, guess);
  if (!moves) outcome_.first_leak = search_multipliers(on_leaks, leak_at, guess, {.passes = 1}).violation;
  const double tolerance = std::max(0.01 * setting_.options().tolerance, 1e-12);
  if (!(search_multipliers(on_leaks, leak_at, guess, {tolerance, 100}).violation <= 100 * tolerance))
    return std::nullopt;
  return outcome_;
}

/// Applies the difference between `next` and the reactions so far to one batch, whose f_j' the program holds.
void Projection::change(const Target& target, const Reactions& next, std::size_t first, int count,
                        std::array<double, 3>& sums) {
  const Model& model = setting_.model();
  const double *lower = model.lower.batch(first), *upper = model.upper.batch(first),
               *give = target.give.data() + first;
  const double *weights = setting_.measure().weights(first), floor = setting_.floor();
  double *resource = target.resource.data() + first, *momentum = target.momentum.data() + first;
  Batch forces, kicks;
  for (std::size_t j = 0; j < model.constraints.size(); ++j) {
    const double force = next.multipliers[j] - outcome_.reactions.multipliers[j],
                 kick = next.impulses[j] - outcome_.reactions.impulses[j];
    const double* slopes = program_.integrand_slope(static_cast<int>(j));
    for (int i = 0; i < count; i += simd::width) {
      simd::store(&forces[i], (j > 0 ? load(&forces[i]) : Doubles{}) + force * load(slopes + i));
      simd::store(&kicks[i], (j > 0 ? load(&kicks[i]) : Doubles{}) + kick * load(slopes + i));
    }
  }
  const Target shares = target;
  Doubles moved{}, kicked{};
  simd::for_each_pack<double>(count, [&](int i, auto keep) {
    const auto free = load(give + i) != 0;
    const Doubles before = load(resource + i),
                  kick = free ? load(&kicks[i]) * shares.share_of_impulse(load(give + i)) : Doubles{};
    const Doubles wanted = part_way_to_bounds(before - load(give + i) * load(&forces[i]), before,
                                              load(lower + i), load(upper + i));
    const Doubles s = free ? simd::clamp(wanted, load(lower + i), load(upper + i)) : before,
                  relative = (s - before) / (simd::abs(s) + floor);
    simd::store(resource + i, s);
    simd::store(momentum + i, load(momentum + i) - kick);
    moved += keep(load(weights + i) * relative * relative);
    kicked += keep(load(weights + i) * kick * kick);
  });
  sums[moved_sum] += simd::total(moved);
  sums[kicked_sum] += simd::total(kicked);
}

void Projection::pass(const Target& target, const Reactions& next) {
  const LoggedEvent event("Project");
  const Model& model = setting_.model();
  const Measure& measure = setting_.measure();
  const int m = static_cast<int>(model.constraints.size());
  const bool changes =
      next.multipliers != outcome_.reactions.multipliers || next.impulses != outcome_.reactions.impulses;
  SpendingSum spending(m), leak(m);
  std::array<double, 3> sums{};
  Batch rates, compliances;
  std::vector<Batch> leaks(m);
  std::vector<const double*> leak_of(m), slope_of(m);

  for_each_batch(measure.size(), [&](std::size_t first, int count) {
    const double *s = target.resource.data() + first, *give = target.give.data() + first,
                 *weights = measure.weights(first);
    program_.move_to(first, count);
    if (changes) {
      program_.evaluate(s, count, m, 2 * m);
      simd::fused([&] { change(target, next, first, count, sums); });
    }
    program_.evaluate_constraints(s, count);
    spending.add(program_, weights, give, count);
    setting_.kinetics().fused([&, shares = target](Kinetics kinetics) {
      const double *momentum = target.momentum.data() + first, *lower = model.lower.batch(first),
                   *upper = model.upper.batch(first);
      sums[kinetic_sum] += simd::sum(count, [&](int i) {
        simd::fetch_ahead(s + i);
        simd::fetch_ahead(give + i);
        simd::fetch_ahead(momentum + i);
        const Doubles pi = load(momentum + i), mobility = kinetics.mobility(pi);
        const auto stopped = presses_on_bound(pi, load(s + i), load(lower + i), load(upper + i));
        const Doubles v = stopped ? Doubles{} : pi * mobility;
        simd::store(&rates[i], target.drift != nullptr ? v + load(target.drift->data() + first + i) : v);
        simd::store(
            &compliances[i],
            stopped ? Doubles{} : shares.share_of_impulse(load(give + i)) * kinetics.compliance(mobility));
        return load(weights + i) * pi * v;
      });
      for (int j = 0; j < m; ++j) {
        leak_of[j] = leaks[j].data();
        const double* slopes = slope_of[j] = program_.integrand_slope(j);
        for (int i = 0; i < count; i += simd::width)
          simd::store(&leaks[j][i], load(&rates[i]) == 0 ? Doubles{} : load(slopes + i) * load(&rates[i]));
      }
    });
    leak.add(leak_of, slope_of, weights, compliances.data(), count);
  });

  spending_ = spending.total(measure.comm());
  leak_ = leak.total(measure.comm());
  measure.comm().reduce(std::span<double>(sums), MPI_SUM);
  outcome_.reactions = Reactions(next);
  outcome_.moved += std::sqrt(sums[moved_sum] / measure.total());
  outcome_.kicked += std::sqrt(sums[kicked_sum] / measure.total());
  outcome_.kinetic_energy = setting_.kinetics().energy_share() * sums[kinetic_sum];
  include_rounding_of_terms(leak_, outcome_.reactions.impulses, 1e-3);
  for (int j = 0; j < m && target.drift != nullptr; ++j)
    leak_.size[j] += 1e-3 * setting_.pace() * spending_.size[j];  // the rounding of the drift
}

}  // namespace equipart
