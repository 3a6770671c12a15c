#include "dynamics/stiff_pool.hpp"

namespace equipart {
namespace {

using simd::load;

constexpr double most_tries = 10000;  // of one site in one step
/// How much a site that just misses the explicit step counts in the pace. A shorter step then pays once a
/// fifth do.
constexpr double near_miss = 3;

}  // namespace

StiffPool::StiffPool(const Setting& setting, const MotionScales& scales)
    : setting_(setting),
      kinetics_(setting.kinetics()),
      scales_(scales),
      reach_(scales.reach()),
      least_bounce_(0.1 * scales.tolerance * scales.energy),
      program_(setting) {}

void StiffPool::begin(const Leg& leg) {
  leg_ = &leg;
  count_ = 0;
  sums_ = {};
  program_.set_multipliers(leg.drive.multipliers);
}

bool StiffPool::take(std::size_t first, std::span<const double> marks) {
  const Measure& measure = setting_.measure();
  const int count = static_cast<int>(marks.size());
  std::vector<std::pair<int, const double*>> sources{{resource, leg_->resource.data() + first},
                                                     {momentum, leg_->momentum.data() + first},
                                                     {lower, setting_.model().lower.batch(first)},
                                                     {upper, setting_.model().upper.batch(first)},
                                                     {friction, setting_.options().friction.batch(first)},
                                                     {weight, measure.weights(first)}};
  std::array<Batch, 3> places;
  for (int n = 0; n < 3; ++n) {
    if (program_.reads(ForceProgram::first_density_slot + n))
      sources.emplace_back(density + n, leg_->drive.densities[n]->data() + first);
    if (n >= measure.dimension() || !program_.reads(program_.axis_slot(n))) continue;
    const auto [values, all_equal] = measure.coordinates(n, first, count, places[n]);
    if (all_equal) places[n].fill(double{*values});
    sources.emplace_back(coordinate + n, all_equal ? places[n].data() : values);
  }

  std::array<int, batch_size> marked;
  int waiting = 0;
  for (int i = 0; i < count; ++i) {
    marked[waiting] = i;
    waiting += marks[i] != 0 ? 1 : 0;
  }
  for (std::span<const int> rest(marked.data(), waiting); !rest.empty();) {
    const std::span<const int> group = rest.first(std::min<std::size_t>(rest.size(), capacity - count_));
    for (const auto& [column, values] : sources)
      std::ranges::transform(group, &kept_[column][count_], [from = values](int i) { return from[i]; });
    for (const int i : group) {
      kept_[site][count_] = static_cast<double>(first + i);
      kept_[fraction][count_] = leg_->from;
      kept_[substep][count_] = leg_->drive.step;
      kept_[tries][count_++] = 0;
    }
    rest = rest.subspan(group.size());
    while (count_ == capacity) {
      if (!advance()) return false;
    }
  }
  return true;
}

bool StiffPool::finish(MotionSums<double>& sums) {
  while (count_ > 0) {
    if (!advance()) return false;
  }
  sums.add(sums_);
  return true;
}

void StiffPool::evaluate(const Column& s, const Column& when, ForceProgram::Output last) {
  program_.bind(ForceProgram::resource_slot, s.data());
  program_.bind(ForceProgram::fraction_slot, when.data());
  program_.run(count_, ForceProgram::force, last + 1);
}

/// One try at a substep for every site.
bool StiffPool::advance() {
  for (int n = 0; n < 3; ++n) program_.bind(ForceProgram::first_density_slot + n, kept_[density + n].data());
  for (int axis = 0; axis < setting_.measure().dimension(); ++axis)
    program_.bind(program_.axis_slot(axis), kept_[coordinate + axis].data());
  simd::fused([&] { meet_walls(); });
  evaluate(kept_[resource], kept_[fraction], ForceProgram::trend);
  kinetics_.fused([&](Kinetics kinetics) { linearise(kinetics); });
  simd::unrolled<rodas::stages>([&](auto stage) {
    if (stage > 0) evaluate(probe_, stage_fraction_, ForceProgram::force);
    kinetics_.fused([&](Kinetics kinetics) { solve_stage<stage>(kinetics); });
  });
  kinetics_.fused([&](Kinetics kinetics) { judge(kinetics); });
  return retire();
}

void StiffPool::meet_walls() {
  const auto find_walls = [&] {
    walls_.find(program_, ForceProgram::first_kink, program_.kinks(), kept_[lower].data(),
                kept_[upper].data(), kept_[resource].data(), count_);
    for (int i = 0; i < count_; i += simd::width) put(resource, i, walls_.within(i, get(resource, i)));
  };
  const auto is_nearer_low = [&](int i) {
    return get(resource, i) - walls_.low(i) <= walls_.high(i) - get(resource, i);
  };
  const Doubles zero{}, one = simd::splat(1.0);
  find_walls();
  Doubles near{};
  simd::for_each_pack<double>(count_, [&](int i, auto keep) {
    const Doubles wall = is_nearer_low(i) ? walls_.low(i) : walls_.high(i);
    const auto is_near = simd::abs(wall - get(resource, i)) <= reach_;
    simd::store(&probe_[i], is_near ? wall : get(resource, i));
    simd::store(&is_steep_[i], is_near ? zero : one);  // far from a wall, a step must not reach it either
    near += keep(is_near ? one : zero);
  });
  if (simd::total(near) == 0) return;

  evaluate(probe_, kept_[fraction], ForceProgram::force);
  simd::for_each_pack<double>(count_, [&](int i, auto keep) {
    const Doubles s = get(resource, i), pi = get(momentum, i), wall = load(&probe_[i]);
    const auto low = is_nearer_low(i), is_near = load(&is_steep_[i]) == 0,
               held = get(lower, i) == get(upper, i);
    const auto hits = is_near & ((low ? pi < 0 : pi > 0) | (held & (pi != 0)));
    const auto kink = Walls::is_kink(wall, low ? get(lower, i) : get(upper, i));
    const auto steep =
        ~(simd::abs(load(program_.output(ForceProgram::force) + i)) * scales_.floor < 1e50 * scales_.energy) &
        ~kink & ~held;
    const auto goes_on = (kink | steep) & (pi * kinetics_.velocity(pi) > least_bounce_);
    // The budget will take back this share of a bounce, and give it to the other sites.
    const Doubles given_back =
        simd::min(get(weight, i) * kinetics_.mobility(pi) / leg_->drive.tied_compliance, 0.5 * one);
    put(resource, i, hits & ~steep ? (kink ? Walls::across(wall, low) : wall) : s);
    put(momentum, i, hits ? (goes_on ? (kink ? pi : pi - 2 * pi / (1 - given_back)) : zero) : pi);
    simd::store(&is_steep_[i], is_near & ~steep ? zero : one);
    sums_.contacts += keep(hits ? one : zero);
    sums_.stops += keep(hits & ~goes_on ? one : zero);
  });
  if (program_.kinks() > 0) find_walls();
}

/// Chooses each substep, and inverts its matrix.
void StiffPool::linearise(Kinetics kinetics) {
  const Doubles zero{}, infinite = simd::splat<double>(INFINITY);
  for (int i = 0; i < count_; i += simd::width) {
    const Doubles s = get(resource, i), pi = get(momentum, i), k = get(friction, i);
    const Doubles force = load(program_.output(ForceProgram::force) + i),
                  touch = 1e-20 * scales_.floor + 4 * kink_offset(s);
    const Doubles least = ((pi == 0) & (s - walls_.low(i) <= touch)) ? zero : -infinite;
    const Doubles most = ((pi == 0) & (walls_.high(i) - s <= touch)) ? zero : infinite;
    const Doubles felt = simd::clamp(force, least, most);
    const auto rests = felt != force;
    const Doubles mobility = kinetics.mobility(pi), v = pi * mobility, w = kinetics.compliance(mobility);

    // The flight to just short of the wall ahead. A slight force would not announce a steep one.
    Doubles h = simd::min(get(substep, i), (leg_->to - get(fraction, i)) * leg_->drive.step);
    const auto down = pi != 0 ? pi < 0 : felt < 0;
    const Doubles gap = down ? s - walls_.low(i) : walls_.high(i) - s,
                  way = gap - simd::min(gap, simd::splat(reach_)) / 2;
    const Doubles haste = simd::max(zero, (down ? -w : w) * (felt - k * v)) / (1 + k * w * h);
    const Doubles flight = 2 * way / (simd::abs(v) + simd::sqrt(v * v + 2 * haste * way));
    h = flight > 0 ? simd::min(flight, h) : h;

    const Doubles c = rests ? zero : load(program_.output(ForceProgram::curvature) + i);
    const Doubles per_h = 1 / h, g = per_h * (1 / rodas::diagonal), determinant = g * (g + k * w) + c * w;
    const Doubles share = determinant > 0 ? 1 / determinant : infinite;
    simd::store(&least_force_[i], least);
    simd::store(&most_force_[i], most);
    simd::store(&first_force_[i], felt);
    simd::store(&force_trend_[i],
                rests ? zero : h * (1 / leg_->drive.step) * load(program_.output(ForceProgram::trend) + i));
    simd::store(&curvature_[i], c);
    simd::store(&length_[i], h);
    simd::store(&per_length_[i], per_h);
    simd::store(&inverse_[0][i], (g + k * w) * share);
    simd::store(&inverse_[1][i], w * share);
    simd::store(&inverse_[2][i], -c * share);
    simd::store(&inverse_[3][i], g * share);
  }
}

/// Solves for one stage's changes, and sets the arguments of the next.
template <int stage>
void StiffPool::solve_stage(Kinetics kinetics) {
  const double* forces = program_.output(ForceProgram::force);
  const double per_step = 1 / leg_->drive.step;
  for (int i = 0, count = count_; i < count; i += simd::width) {
    Doubles s = stage == 0 ? get(resource, i) : load(&stage_resource_[i]),
            pi = stage == 0 ? get(momentum, i) : load(&stage_momentum_[i]);
    Doubles s_side = kinetics.velocity(pi);
    Doubles pi_side = simd::clamp(load(forces + i), load(&least_force_[i]), load(&most_force_[i])) -
                      get(friction, i) * s_side;
    if constexpr (rodas::trends[stage] != 0) pi_side += rodas::trends[stage] * load(&force_trend_[i]);

    constexpr bool accumulates = stage + 1 >= std::ssize(rodas::a);
    constexpr rodas::Row next = accumulates ? rodas::Row{} : rodas::a[accumulates ? 0 : stage + 1];
    if constexpr (!accumulates) s = get(resource, i), pi = get(momentum, i);
    Doubles s_memory{}, pi_memory{};
    simd::unrolled<stage>([&](int n) {
      const Doubles s_change = load(&resource_changes_[n][i]), pi_change = load(&momentum_changes_[n][i]);
      s_memory += rodas::c[stage][n] * s_change;
      pi_memory += rodas::c[stage][n] * pi_change;
      if constexpr (!accumulates) s += next[n] * s_change, pi += next[n] * pi_change;
    });
    s_side += s_memory * load(&per_length_[i]);
    pi_side += pi_memory * load(&per_length_[i]);

    const Doubles s_change = load(&inverse_[0][i]) * s_side + load(&inverse_[1][i]) * pi_side;
    const Doubles pi_change = load(&inverse_[2][i]) * s_side + load(&inverse_[3][i]) * pi_side;
    s += (accumulates ? 1 : next[stage]) * s_change;
    pi += (accumulates ? 1 : next[stage]) * pi_change;
    simd::store(&resource_changes_[stage][i], s_change);
    simd::store(&momentum_changes_[stage][i], pi_change);
    simd::store(&stage_resource_[i], s);
    simd::store(&stage_momentum_[i], pi);
    if constexpr (stage + 1 < rodas::stages) {
      simd::store(&probe_[i], walls_.within(i, s));
      simd::store(&stage_fraction_[i],
                  get(fraction, i) + rodas::times[stage + 1] * per_step * load(&length_[i]));
    }
  }
}

/// Accepts or rejects each substep, and chooses the next.
void StiffPool::judge(Kinetics kinetics) {
  const MotionScales scales = scales_;
  const Doubles zero{}, one = simd::splat(1.0);
  const double step = leg_->drive.step;
  simd::for_each_pack<double>(count_, [&](int i, auto keep) {
    const Doubles start = get(resource, i), h = load(&length_[i]), wanted = load(&stage_resource_[i]);
    const Doubles s = walls_.within(i, wanted), pi = s == wanted ? load(&stage_momentum_[i]) : zero;
    const Doubles last_force = simd::clamp(load(program_.output(ForceProgram::force) + i),
                                           load(&least_force_[i]), load(&most_force_[i]));
    const Doubles mobility = kinetics.mobility(pi), first_v = kinetics.velocity(get(momentum, i)),
                  v = pi * mobility;
    const Doubles s_error =
        simd::abs(load(&resource_changes_.back()[i])) + h * kinetics.unseen_error(first_v, v);
    const Doubles error = scales.error(s, s_error, pi, load(&momentum_changes_.back()[i]),
                                       simd::max(simd::abs(load(&first_force_[i])), simd::abs(last_force)));
    const auto clear = simd::abs(wanted - s) <= (load(&is_steep_[i]) == 0 ? simd::splat(reach_) : zero);
    const auto good = (error <= 1) & clear;
    const auto arrives = good & (h >= (leg_->to - get(fraction, i)) * step);

    const Doubles factor =
        simd::min(simd::max(0.85 / simd::sqrt(simd::sqrt(error)), simd::splat(0.2)), simd::splat(6.0));
    const Doubles short_of_wall =
        simd::clamp(0.9 * (s - start) / (wanted - start), simd::splat(0.2), simd::splat(0.9));
    put(substep, i, h * (clear ? factor : simd::min(factor, short_of_wall)));

    const Doubles counted = keep(good ? get(weight, i) : zero), last = arrives ? counted : zero;
    const Doubles transport = kinetics.mean_transport(first_v, (s - start) * load(&per_length_[i]), v);
    const auto response =
        SiteResponse::of(step, kinetics.compliance(mobility), get(friction, i), load(&curvature_[i]));
    const auto on_low = load(&least_force_[i]) == 0;
    const auto rests = (s == start) & (pi == 0) & (on_low | (load(&most_force_[i]) == 0));
    const auto was_stiff = rests | (response.z_squared >= SiteResponse::stiff);
    const Doubles first_error = get(tries, i) == 0 ? (clear ? error : zero) : get(miss, i);
    const Doubles missed = simd::min(30 * first_error, near_miss * one);  // the explicit method errs more
    put(miss, i, first_error);
    const Doubles pace =
        get(tries, i) == 0 ? (was_stiff ? error : missed) : (get(tries, i) < 4 ? missed : zero);
    response.add_to(sums_, rests ? zero : last);
    sums_.weight += last;
    sums_.pace += last != 0 ? last * pace : zero;
    sums_.transport += counted != 0 ? counted * h * transport : zero;
    simd::store(&give_[i], rests ? zero : response.give);

    // A site that rests on a kink tries its other side next.
    const auto turns = rests & Walls::is_kink(s, on_low ? get(lower, i) : get(upper, i));
    put(resource, i, good ? (turns ? Walls::across(s, on_low) : s) : start);
    // One that lingers at a steep wall swings by less than the tolerance, so it only creeps to where the
    // forces balance.
    const auto near = [&](Doubles place) {
      return simd::min(place - walls_.low(i), walls_.high(i) - place) <= reach_;
    };
    const auto lingers = (load(&is_steep_[i]) != 0) & near(start) & near(s) & (pi * v <= least_bounce_);
    put(momentum, i, good ? (lingers ? zero : pi) : get(momentum, i));
    put(fraction, i, arrives ? simd::splat<double>(INFINITY) : get(fraction, i) + (good ? h / step : zero));
    put(tries, i, get(tries, i) + (h > 1e-120 * step ? one : most_tries * one));
  });
}

bool StiffPool::retire() {
  for (int lane = count_ - 1; lane >= 0; --lane) {
    if (kept_[fraction][lane] < INFINITY) {
      if (kept_[tries][lane] >= most_tries) return false;
      continue;
    }
    const auto index = static_cast<std::size_t>(kept_[site][lane]);
    leg_->resource[index] = kept_[resource][lane];
    leg_->momentum[index] = kept_[momentum][lane];
    leg_->give[index] = give_[lane];
    if (lane == --count_) continue;
    for (Column& column : kept_) column[lane] = column[count_];
  }
  return true;
}

}  // namespace equipart
