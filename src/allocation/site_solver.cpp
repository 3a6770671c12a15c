#include "allocation/site_solver.hpp"

#include <cmath>

#include "numerics/simd.hpp"

namespace equipart {
namespace {

enum Output { slope_output, curvature_output, first_kink_output };

constexpr int most_careful_steps = 400;

}  // namespace

Spring Spring::none() {
  static constexpr Batch zeros{};
  return {zeros.data(), zeros.data()};
}

SiteSolver::SiteSolver(const Measure& measure, const Model& model, double scale, Effort effort)
    : SiteSolver(measure, model, SiteTerms(model), scale, effort) {}

SiteSolver::SiteSolver(const Measure& measure, const Model& model, const SiteTerms& terms, double scale,
                       Effort effort)
    : measure_(measure),
      model_(model),
      scale_(scale),
      effort_(effort),
      kinks_(static_cast<int>(terms.kinks.size())),
      program_(measure, terms, terms.for_newton()),
      stragglers_(measure, terms, terms.for_newton()) {}

bool SiteSolver::minimise(std::size_t first, int count, const double* density, const Spring& spring,
                          Batch& resource) {
  program_.move_to(first, count);
  density != nullptr ? program_.bind_density(density) : program_.set_density(0);
  lower_ = bounds_override_ != nullptr ? bounds_override_->front().data() : model_.lower.batch(first);
  upper_ = bounds_override_ != nullptr ? bounds_override_->back().data() : model_.upper.batch(first);
  if (kinks_ > 0) narrow_at_kinks(count, spring);
  simd::fused([&, lower = lower_, upper = upper_] {
    for (int i = 0; i < count; i += simd::lanes<double>) {
      simd::store(&resource[i],
                  simd::clamp(simd::load(&resource[i]), simd::load(lower + i), simd::load(upper + i)));
      simd::store(&open_[i], simd::splat(1.0));
      simd::store(&give_[i], simd::Doubles{});
    }
  });

  int open = count;
  for (int sweep = 0; sweep < effort_.sweeps && open > 0; ++sweep)
    open = newton_sweep(count, spring, resource);
  return open == 0 || finish_stragglers(count, spring, resource);
}

/// The slopes on both sides of a kink show on which side the minimum lies, or that it lies on the kink.
void SiteSolver::narrow_at_kinks(int count, const Spring& spring) {
  std::copy_n(lower_, count, narrowed_lower_.begin());
  std::copy_n(upper_, count, narrowed_upper_.begin());
  lower_ = narrowed_lower_.data();
  upper_ = narrowed_upper_.data();
  Batch beside{}, slope_below;
  program_.evaluate(beside.data(), count, first_kink_output, first_kink_output + kinks_);
  for (int k = 0; k < kinks_; ++k) {
    const double* kink = program_.output(first_kink_output + k);
    const auto slopes_on = [&](double side) {
      for (int i = 0; i < count; ++i) beside[i] = kink[i] + side * kink_offset(kink[i]);
      program_.evaluate(beside.data(), count, slope_output, slope_output + 1);
      return program_.output(slope_output);
    };
    std::copy_n(slopes_on(-1), count, slope_below.begin());
    const double* slope_above = slopes_on(1);
    for (int i = 0; i < count; ++i) {
      double& lower = narrowed_lower_[i];
      double& upper = narrowed_upper_[i];
      if (!(lower <= kink[i] && kink[i] <= upper)) continue;
      const double pull = spring.stiffness[i] * (kink[i] - spring.anchor[i]);
      if (kink[i] < upper && slope_above[i] + pull < 0) {
        lower = std::min(kink[i] + kink_offset(kink[i]), upper);
      } else if (kink[i] > lower && slope_below[i] + pull > 0) {
        upper = std::max(kink[i] - kink_offset(kink[i]), lower);
      } else {
        lower = upper = kink[i] + 0.0;  // never -0
      }
    }
  }
}

/// One Newton step at each open site. Returns how many are still open. A site that is done is left alone, so
/// that its result does not depend on its neighbours in the batch.
int SiteSolver::newton_sweep(int count, const Spring& spring, Batch& resource) {
  program_.evaluate(resource.data(), count, slope_output, curvature_output + 1);
  return simd::fused([&, lower = lower_, upper = upper_, tolerance = effort_.tolerance, spring] {
    using simd::Doubles, simd::load;
    const double* slopes = program_.output(slope_output);
    const double* curvatures = program_.output(curvature_output);
    const Doubles zero{}, one = simd::splat(1.0);
    Doubles open_count{};
    simd::for_each_pack<double>(count, [&](int i, auto keep) {
      const Doubles s = load(&resource[i]), low = load(lower + i), high = load(upper + i);
      const Doubles stiffness = load(spring.stiffness + i);
      const Doubles slope = load(slopes + i) + stiffness * (s - load(spring.anchor + i));
      const Doubles give = 1 / (load(curvatures + i) + stiffness);
      const Doubles step = slope * give;
      const Doubles next = part_way_to_bounds(s - step, s, low, high);
      const auto stays = ((slope >= 0 ? low : high) == s) | (load(&open_[i]) == 0);
      const auto moves = (give > 0) & (simd::abs(step) < INFINITY) & ~stays;
      const auto settled = moves & (next == s - step) & (simd::abs(step) <= tolerance * simd::abs(s));
      const Doubles open = (stays | settled) ? zero : one;
      simd::store(&resource[i], moves ? next : s);
      simd::store(&give_[i], settled ? give : load(&give_[i]));
      simd::store(&open_[i], open);
      open_count += keep(open);
    });
    return static_cast<int>(simd::total(open_count));
  });
}

bool SiteSolver::finish_stragglers(int count, const Spring& spring, Batch& resource) {
  std::array<int, batch_size> sites;
  int open = 0;
  for (int i = 0; i < count; ++i) {
    sites[open] = i;
    open += static_cast<int>(open_[i]);
  }
  for (const int i : std::span(sites.data(), open)) {
    brackets_[i] = Bracket(std::clamp(resource[i], lower_[i], upper_[i]), lower_[i], upper_[i], scale_,
                           effort_.tolerance);
  }

  bool bounded = true;
  Batch points;
  for (int step = 0; step < most_careful_steps && open > 0; ++step) {
    stragglers_.gather(program_, std::span(sites.data(), open));
    for (int n = 0; n < simd::padded(open); ++n) points[n] = brackets_[sites[std::min(n, open - 1)]].point();
    stragglers_.evaluate(points.data(), open, slope_output, curvature_output + 1);
    int still_open = 0;
    for (int n = 0; n < open; ++n) {
      const int i = sites[n];
      const auto state = brackets_[i].update(
          stragglers_.output(slope_output)[n] + spring.stiffness[i] * (points[n] - spring.anchor[i]),
          stragglers_.output(curvature_output)[n] + spring.stiffness[i]);
      if (state == Bracket::State::searching) sites[still_open++] = i;
      if (state == Bracket::State::unbounded) bounded = false;
      if (state == Bracket::State::found) {
        resource[i] = brackets_[i].point();
        give_[i] = brackets_[i].give();
      }
    }
    open = still_open;
  }
  return bounded && open == 0;
}

void SiteSolver::add_spending(std::size_t first, int count, const Batch& resource, SpendingSum& sum) {
  program_.evaluate_constraints(resource.data(), count);
  sum.add(program_, measure_.weights(first), give_.data(), count);
}

Spending SiteSolver::respond(std::span<const double> multipliers, const Field* density, const Field* anchor,
                             double stiffness, Field& resource) {
  set_multipliers(multipliers);
  SpendingSum sum(multipliers.size());
  const Coefficient stiffnesses(stiffness);
  Batch values{};
  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    if (!sum.bounded()) return;
    const Spring spring =
        anchor != nullptr ? Spring{anchor->data() + first, stiffnesses.batch(first)} : Spring::none();
    std::copy_n(resource.data() + first, count, values.begin());
    if (!minimise(first, count, density != nullptr ? density->data() + first : nullptr, spring, values)) {
      return sum.mark_unbounded();
    }
    std::copy_n(values.begin(), count, resource.data() + first);
    add_spending(first, count, values, sum);
  });
  return sum.total(measure_.comm());
}

}  // namespace equipart
