#include "dynamics/stage_solver.hpp"

#include <cmath>

#include "equipart/numerics/calculus.hpp"

namespace equipart {

StageSolver::StageSolver(Setting& setting, double tolerance)
    : setting_(setting),
      model_(setting.model()),
      tolerance_(std::min(tolerance, 1e-4)),
      law_(setting.power_law()),
      solver_(setting.measure(), model_, setting.scale(), {std::sqrt(0.1 * tolerance_), 2}),
      resource_(setting.new_field()),
      give_(setting.new_field()) {
  for (int j = 0; j < std::ssize(model_.constraints); ++j) {
    const auto slope = derivative(model_.constraints[j].integrand, resource_name).constant();
    uniform_slopes_.push_back(slope.value_or(0));
    if (!slope) slopes_.push_back({j, setting.new_field()});
  }
}

/// Newton's method on S^n (price + stiffness (S - anchor)) = p a, with one division a step. The slope is
/// concave, so it converges from any positive S. False, with nothing summed, if some site is too far off.
bool StageSolver::solve_power_law(std::size_t first, int count, std::span<const double> multipliers,
                                  SpendingSum& sum) {
  using simd::Doubles, simd::load;
  constexpr int width = simd::lanes<double>, most_steps = 60;
  return law_->with_terms(first, count, multipliers, [&]<class Terms>(const Terms& terms) {
    const double *p = density_->data() + first, *weights = density_->measure().weights(first);
    const double *anchors = problem_.anchor, *stiffnesses = problem_.stiffness.data(),
                 *guesses = problem_.guess.data();
    const double tolerance = 0.1 * tolerance_;
    double *resource = resource_.data() + first, *gives = give_.data() + first;
    const Doubles zero{};

    struct Step {
      Doubles wanted, give;
      Doubles error;  // what is left after a step is its square, times the loss's share of the curvature
    };
    const auto newton = [=](int i, Doubles s) {
      const Doubles pull = load(p + i) * terms.strength(i), stiffness = load(stiffnesses + i);
      const Doubles base = pull > 0 ? s : simd::splat(1.0), raised = terms.raised(base),
                    bend = terms.exponent() * pull;
      const Doubles share = 1 / (stiffness * base * raised + bend);
      const Doubles change =
          (raised * (terms.total_price(i) + stiffness * (s - load(anchors + i))) - pull) * share;  // over S
      return Step{s - base * change, base * raised * share, (change * change) * (bend * share)};
    };

    // Nearly all sites need one step. It is taken in two short loops, whose turns the processor can overlap.
    Batch errors;
    const std::span<const double* const> streams = problem_.streams;
    for (int i = 0; i < count; i += width) {
      for (std::size_t n = i / width % 2; n < streams.size(); n += 2)
        __builtin_prefetch(streams[n] + first + batch_size + i, 0, 2);
      const Step step = newton(i, load(guesses + i));
      simd::store(resource + i, step.wanted);
      simd::store(gives + i, step.give);
      simd::store(&errors[i], step.error);
    }

    typename Terms::Sums sums;
    bool solved = true;
    simd::for_each_pack<double>(count, [&](int i, auto keep) {
      Step step{load(resource + i), load(gives + i), load(&errors[i])};
      Doubles s = simd::clamp(step.wanted, terms.lower(i), terms.upper(i)),
              give = s == step.wanted ? step.give : zero;
      Doubles from = load(guesses + i);
      const auto is_open = [&] {
        return keep((s == step.wanted ? step.error <= tolerance : s == from) ? zero : simd::splat(1.0)) != 0;
      };
      if (simd::any(is_open())) {
        // A site that is done is left alone, so that its result does not depend on its neighbours in the
        // pack.
        int steps = 0;
        for (auto open = is_open(); simd::any(open) && solved;
             open &= is_open(), solved = ++steps < most_steps) {
          from = load(p + i) * terms.strength(i) > 0 ? simd::max(s, 0.125 * from) : s;
          step = newton(i, from);
          s = open ? simd::clamp(step.wanted, terms.lower(i), terms.upper(i)) : s;
          give = open ? (s == step.wanted ? step.give : zero) : give;
        }
      }
      simd::store(resource + i, s);
      simd::store(gives + i, give);
      sums.add(terms, i, load(weights + i), s, give, keep);
    });
    for (VaryingSlope& slope : slopes_) {
      for (int i = 0; i < count; i += width)
        simd::store(slope.values.data() + first + i, terms.price(slope.constraint, i));
    }
    if (solved) sums.add_to(sum);
    return solved;
  });
}

void StageSolver::solve_formulas(std::size_t first, int count, SpendingSum& sum) {
  if (!solver_.minimise(first, count, density_->data() + first, {problem_.anchor, problem_.stiffness.data()},
                        problem_.guess))
    sum.mark_unbounded();
  solver_.add_spending(first, count, problem_.guess, sum);
  simd::fused([&] {
    const double* gives = solver_.give();
    for (int i = 0; i < count; i += simd::lanes<double>) {
      simd::store(resource_.data() + first + i, simd::load(&problem_.guess[i]));
      simd::store(give_.data() + first + i, simd::load(gives + i));
    }
    for (VaryingSlope& slope : slopes_) {
      const double* values = solver_.integrand_slope(slope.constraint);
      for (int i = 0; i < count; i += simd::lanes<double>) {  // f' may be infinite on a bound
        simd::store(slope.values.data() + first + i,
                    simd::load(gives + i) != 0 ? simd::load(values + i) : simd::Doubles{});
      }
    }
  });
}

bool StageSolver::solve(double time, const Pose& pose, std::vector<double>& multipliers, bool exact) {
  density_ = &setting_.density(time);
  bool again = exact;
  const auto respond = [&](const std::vector<double>& trial) {
    const LoggedEvent event("Stage");
    solver_.set_multipliers(trial);
    SpendingSum sum(trial.size());
    for_each_batch(resource_.size(), [&](std::size_t first, int count) {
      if (again) std::copy_n(resource_.data() + first, count, problem_.guess.begin());
      pose(first, count, again, problem_);
      if (first == 0)
        problem_.streams.insert(problem_.streams.end(), {density_->data(), resource_.data(), give_.data()});
      if (!law_ || !solve_power_law(first, count, trial, sum)) solve_formulas(first, count, sum);
    });
    again = true;
    return sum.total(density_->measure().comm());
  };
  if (setting_.options().fixed_multipliers) {
    multipliers = setting_.optimum(time).multipliers;
    return respond(multipliers).bounded;
  }
  // The correction is linear, so it leaves an error near the square of the miss.
  const double tolerance = exact ? budget_tolerance : 0.03 * std::sqrt(tolerance_);
  const MultiplierSearch found =
      search_multipliers(model_.constraints, respond, multipliers, {tolerance, 40});
  if (!(found.violation <= 4 * tolerance)) return false;
  const std::vector<double> correction = exact ? std::vector<double>(multipliers.size()) : found.correction;
  uniform_shift_ = 0;
  for (std::size_t j = 0; j < multipliers.size(); ++j) {
    multipliers[j] = found.multipliers[j] + correction[j];
    uniform_shift_ += correction[j] * uniform_slopes_[j];
  }
  for (VaryingSlope& slope : slopes_) slope.correction = correction[slope.constraint];
  return true;
}

}  // namespace equipart
