#include "dynamics/gradient_flow.hpp"

#include <cmath>

namespace equipart {

using simd::Doubles, simd::load;

std::optional<double> GradientFlow::attempt(double time, double step) {
  time_ = time;
  step_ = step;
  std::array<double, esdirk::stages - 1> density_rates{};
  for (int stage = 1; stage < esdirk::stages; ++stage) {
    const double from = esdirk::times[stage - 1], to = esdirk::times[stage];
    if (setting_.may_jump())
      density_rates[stage - 1] =
          moved_mass(setting_.density(time + from * step), setting_.density(time + to * step)) /
          std::abs(to - from);
    if (!solve_stage(stage, pose_of(stage), false)) return std::nullopt;
  }
  double error = finish_step();
  // The embedded method misses most of what a jump in p costs.
  if (const double jump = abruptness(density_rates); jump > 0) {
    const auto change = [floor = setting_.floor()](auto first, auto last, auto s) {
      return (last - first) / (simd::abs(s) + floor);
    };
    error += jump * step / 2 * root_mean_square(change, rates_.front(), rates_.back(), resource_);
  }
  return std::isfinite(error) ? std::optional(error) : std::nullopt;
}

bool GradientFlow::refine_end() {
  return solve_stage(esdirk::stages - 1, pose_of(esdirk::stages - 1), true) && std::isfinite(finish_step());
}

/// Keeps the rate of the stage before, and forms this one's anchor B = S + h sum a_j K_j and a guess at its
/// result.
template <int stage>
void GradientFlow::begin_stage(std::size_t first, int count, Batch& guess) {
  const double step = step_;
  const double per_time = 1 / (esdirk::diagonal * step),
               ahead = step * (esdirk::times[stage] - esdirk::times[stage - 1]);
  const StageSolver::Result before(stages_, first);
  const double* start = resource_.data() + first;
  double* anchor = anchor_.data() + first;
  std::array<double*, stage> rates{};
  for (int known = 0; known < stage; ++known) rates[known] = rates_[known].data() + first;

  for (int i = 0; i < count; i += simd::lanes<double>) {
    const Doubles last = stage == 1 ? load(start + i) : before(i);
    const Doubles rate = stage == 1 ? load(rates[0] + i) : (last - load(anchor + i)) * per_time;
    if (stage > 1) simd::store(rates[stage - 1] + i, rate);
    Doubles slope = esdirk::weights[stage][stage - 1] * rate;
    simd::unrolled<stage - 1>(
        [&](int known) { slope += esdirk::weights[stage][known] * load(rates[known] + i); });
    simd::store(anchor + i, load(start + i) + step * slope);
    simd::store(&guess[i], part_way_to_bounds(last + ahead * rate, last, before.lower(i), before.upper(i)));
  }
}

Pose GradientFlow::pose_of(int stage) {
  return [this, stage, per_time = 1 / (esdirk::diagonal * step_)](std::size_t first, int count, bool again,
                                                                  StageProblem& problem) {
    const Coefficient& friction = setting_.options().friction;
    problem.anchor = anchor_.data() + first;
    if (first == 0 || friction.field() != nullptr) {
      std::transform(friction.batch(first), friction.batch(first) + count, problem.stiffness.begin(),
                     [=](double k) { return k * per_time; });
    }
    if (first == 0) problem.streams = {anchor_.data()};
    if (again) return;
    if (first == 0) {
      problem.streams.push_back(resource_.data());
      for (int known = 0; known < stage; ++known) problem.streams.push_back(rates_[known].data());
    }
    simd::unrolled<esdirk::stages - 1>([&](auto before) {
      if (stage == before + 1) simd::fused([&] { begin_stage<before + 1>(first, count, problem.guess); });
    });
  };
}

/// Corrects the last stage, keeps its rate, and returns the root mean square of the relative error.
double GradientFlow::finish_step() {
  constexpr int last = esdirk::stages - 1;
  const Measure& measure = setting_.measure();
  std::array<double, 2> sums{};
  setting_.kinetics().fused([&](Kinetics kinetics) {
    const double step = step_, per_step = 1 / step, per_time = per_step / esdirk::diagonal,
                 floor = setting_.floor();
    for_each_batch(resource_.size(), [&](std::size_t first, int count) {
      const double *start = resource_.data() + first, *anchor = anchor_.data() + first,
                   *weights = measure.weights(first);
      const StageSolver::Result result(stages_, first);
      double* end = stages_.uncorrected().data() + first;
      std::array<double*, esdirk::stages> rates{};
      for (int stage = 0; stage <= last; ++stage) rates[stage] = rates_[stage].data() + first;
      sums[0] += simd::sum(count, [&](int i) {
        const Doubles s = result(i), rate = (s - load(anchor + i)) * per_time;
        Doubles error = (esdirk::diagonal - esdirk::embedded[last]) * rate;
        simd::unrolled<last>([&](int stage) {
          error += (esdirk::weights[last][stage] - esdirk::embedded[stage]) * load(rates[stage] + i);
        });
        const auto free = result.is_free(i);
        simd::store(end + i, s);
        simd::store(rates[last] + i, free ? rate : Doubles{});
        const Doubles relative =
            free ? step * error / (simd::max(simd::abs(s), simd::abs(load(start + i))) + floor) : Doubles{};
        return load(weights + i) * relative * relative;
      });
      sums[1] += simd::sum(count, [&](int i) {
        const Doubles mean = (load(end + i) - load(start + i)) * per_step;
        return load(weights + i) * kinetics.mean_transport(load(rates[0] + i), mean, load(rates[last] + i));
      });
    });
  });
  measure.comm().reduce(std::span<double>(sums), MPI_SUM);
  step_transport_ = step_ * sums[1];
  return std::sqrt(sums[0] / measure.total());
}

}  // namespace equipart
