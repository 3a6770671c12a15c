#include "dynamics/carried_flow.hpp"

#include <cmath>

#include "space/integration.hpp"

namespace equipart {
namespace {

using simd::Doubles, simd::load;

constexpr std::array<double, 2> ends{0, 1};

}  // namespace

// The steps are many, so each is solved more finely than the tolerance.
CarriedFlow::CarriedFlow(Setting& setting)
    : ImplicitFlow(setting, ends, 0.01 * setting.options().tolerance),
      relaxation_(setting.new_field()),
      end_relaxation_(setting.new_field()) {
  measure_activity();
}

void CarriedFlow::measure_activity() {
  activity_.speed =
      root_mean_square([floor = setting_.floor()](auto v, auto s) { return v / (simd::abs(s) + floor); },
                       rates_[0], resource_);
  activity_.transport =
      integral_of([kinetics = setting_.kinetics()](auto v) { return kinetics.transport(v); }, rates_[0]);
}

std::optional<double> CarriedFlow::attempt(double time, double step) {
  time_ = time;
  step_ = step;
  simd::fused([&] {
    for (std::size_t site = 0; site < anchor_.size(); site += simd::lanes<double>) {
      simd::store(anchor_.data() + site,
                  load(resource_.data() + site) + explicit_part(site) * load(rates_[0].data() + site));
    }
  });
  setting_.advection()->carry(time, step, anchor_, Form::advective);
  if (!solve_end(false)) return std::nullopt;

  // A front changes v at a fixed place however short the step, so this watches the size of v, and p. The
  // error that a run gathers is about h |change of v| / 2.
  double change = std::abs(end_activity_.speed - activity_.speed);
  if (setting_.density_changes()) {
    change += end_activity_.speed * moved_mass(setting_.density(time), setting_.density(time + step));
  }
  return std::isfinite(change) ? std::optional(step * change / 2) : std::nullopt;
}

bool CarriedFlow::refine_end() { return solve_end(true); }

bool CarriedFlow::solve_end(bool exact) {
  const Model& model = setting_.model();
  const auto pose = [&](std::size_t first, int count, bool again, StageProblem& problem) {
    problem.anchor = anchor_.data() + first;
    if (first == 0)
      problem.streams = {anchor_.data(), resource_.data(), rates_[0].data(), relaxation_.data()};
    simd::fused([&] {
      const double *friction = setting_.options().friction.batch(first), *start = resource_.data() + first;
      const double *lower = model.lower.batch(first), *upper = model.upper.batch(first);
      for (int i = 0; i < count; i += simd::lanes<double>) {
        const Doubles rest = step_ - explicit_part(first + i);
        const Doubles guess = load(problem.anchor + i) + rest * load(rates_[0].data() + first + i);
        simd::store(&problem.stiffness[i], load(friction + i) / rest);
        if (!again)
          simd::store(&problem.guess[i],
                      part_way_to_bounds(guess, load(start + i), load(lower + i), load(upper + i)));
      }
    });
  };
  if (!solve_stage(1, pose, exact)) return false;
  finish_step();
  return true;
}

/// Corrects the stage, and keeps its rate and its stiffness.
void CarriedFlow::finish_step() {
  const Measure& measure = setting_.measure();
  std::array<double, 2> sums{};
  setting_.kinetics().fused([&, floor = setting_.floor()](Kinetics kinetics) {
    for_each_batch(resource_.size(), [&](std::size_t first, int count) {
      const double *weights = measure.weights(first), *friction = setting_.options().friction.batch(first);
      const StageSolver::Result result(stages_, first);
      Doubles squares{}, transport{};
      simd::for_each_pack<double>(count, [&](int i, auto keep) {
        const std::size_t site = first + i;
        const auto free = result.is_free(i);
        const Doubles s = result(i), per_rest = 1 / (step_ - explicit_part(site));
        const Doubles v = free ? (s - load(anchor_.data() + site)) * per_rest : Doubles{};
        const Doubles relaxation = 1 / (result.give(i) * load(friction + i)) - per_rest,
                      relative = v / (simd::abs(s) + floor);
        simd::store(stages_.uncorrected().data() + site, s);
        simd::store(rates_[1].data() + site, v);
        simd::store(end_relaxation_.data() + site,
                    free ? simd::max(relaxation, Doubles{}) : simd::splat(1e200));
        squares += keep(load(weights + i) * relative * relative);
        transport += keep(load(weights + i) * kinetics.transport(v));
      });
      sums[0] += simd::total(squares);
      sums[1] += simd::total(transport);
    });
  });
  measure.comm().reduce(std::span<double>(sums), MPI_SUM);
  end_activity_ = {std::sqrt(sums[0] / measure.total()), sums[1]};
  step_transport_ = step_ * (activity_.transport + end_activity_.transport) / 2;
}

bool CarriedFlow::accept() {
  if (!ImplicitFlow::accept()) return false;
  std::swap(relaxation_, end_relaxation_);
  damping_ = std::fmin(
      2 * std::abs(end_activity_.speed - activity_.speed) / (end_activity_.speed + activity_.speed), 1);
  activity_ = end_activity_;
  return true;
}

void CarriedFlow::feel_jump(double time) {
  ImplicitFlow::feel_jump(time);
  measure_activity();
}

void CarriedFlow::keep(Archive& archive) {
  ImplicitFlow::keep(archive);
  archive.field("relaxation", relaxation_);
  archive.scalars("activity", activity_.speed, activity_.transport, damping_);
}

}  // namespace equipart
