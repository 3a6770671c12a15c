#include "dynamics/site_paths.hpp"

#include "allocation/site_solver.hpp"

namespace equipart {
namespace {

using simd::load;

constexpr int most_sweeps = 1000;
/// From this sweep on, a level that a wall has just blocked counts as fixed, and steps soften only by
/// degrees. That ends cycles.
constexpr int wary_sweep = 20;
enum Output { slope_output, curvature_output, first_kink_output };

}  // namespace

SitePaths::SitePaths(const Model& model, const TimeMesh& mesh, const Field& start,
                     std::vector<const Field*> densities, Kinetics kinetics, double scale)
    : model_(model),
      mesh_(mesh),
      densities_(std::move(densities)),
      kinetics_(kinetics),
      scale_(scale),
      kinks_(static_cast<int>(SiteTerms(model).kinks.size())),
      program_(start.measure(), SiteTerms(model), SiteTerms(model).for_newton()),
      levels_(mesh.times.size()),
      block_(mesh.times.size() + 1),
      slopes_(mesh.steps() * model.constraints.size()) {
  for (Field& level : levels_) level = start.clone();
}

void SitePaths::evaluate(int n, const Column& resource, int first, int last) {
  const std::size_t m = model_.constraints.size();
  program_.bind_density(densities_[densities_.size() > 1 ? n : 0]->data() + first_);
  program_.set_multipliers(std::span(multipliers_).subspan((n - 1) * m, m));
  program_.evaluate(resource.data(), count_, first, last);
}

/// Sets the momentum of step n and its stiffness. For alpha < 2 the tangent is infinite at rest, so this
/// takes the chord to the momentum that is wanted. Returns how many sites are still far from that.
double SitePaths::linearise_step(int n, int sweep) {
  const bool has_model = sweep > 0;
  const double caution = sweep < wary_sweep ? 0 : 0.5;
  Level& level = block_[n];
  const double length = mesh_.length(n), per_length = 1 / length, alpha = kinetics_.alpha();
  // Under this speed the momentum is taken as linear in v.
  const double creep = 1e-8 * scale_ / mesh_.times.back(), least_mobility = std::pow(creep, 2 - alpha);
  return simd::sum(count_, [&](int i) {
    const Doubles v = (load(&level.resource[i]) - load(&block_[n - 1].resource[i])) * per_length;
    Doubles inertia = simd::splat(1.0), stiffness = inertia, far{};
    if (!kinetics_.is_linear()) {
      inertia = simd::power(simd::max(simd::abs(v), simd::splat(creep)), alpha - 2);
      const Doubles wanted = has_model ? load(&level.wanted_momentum[i]) : inertia * v;
      const Doubles gap = v - wanted * simd::max(kinetics_.mobility(wanted), simd::splat(least_mobility));
      const Doubles tangent = simd::abs(v) > creep ? (alpha - 1) * inertia : inertia;
      stiffness =
          simd::abs(gap) > 1e-5 * (simd::abs(v) + creep)
              ? simd::max((inertia * v - wanted) / gap, 1e-6 * tangent * creep / (simd::abs(v) + creep))
              : tangent;
      far = simd::abs(gap) * length <= 1e-7 * scale_ && has_model ? far : far + 1;
    }
    simd::store(&level.momentum[i], inertia * v);
    simd::store(&level.stiffness[i], simd::max(caution * load(&level.stiffness[i]), stiffness * per_length));
    return far;
  });
}

/// Folds level n into the next. What lies behind acts on a level as one spring and one push.
void SitePaths::eliminate(int n, bool wary, Column& stiffness_behind, Column& push_behind) {
  Level& level = block_[n];
  const Level& next = block_[n + 1];
  const double share = mesh_.shares[n];
  const double *slopes = program_.output(slope_output), *curvatures = program_.output(curvature_output);
  for (int i = 0; i < count_; i += simd::width) {
    const Doubles own = load(&stiffness_behind[i]) + share * simd::max(load(curvatures + i), Doubles{}),
                  link = load(&next.stiffness[i]);
    const Doubles push =
        load(&push_behind[i]) + load(&next.momentum[i]) - load(&level.momentum[i]) - share * load(slopes + i);
    const Doubles give = 1 / (own + link), change = push * give;
    const auto stopped = presses_on_bound(push, load(&level.resource[i]), walls_.low(i), walls_.high(i)) |
                         (walls_.low(i) == walls_.high(i)) |
                         (wary ? load(&level.blocked[i]) != 0 : Doubles{} != 0);
    simd::store(&level.change[i], change);
    simd::store(&level.carry[i], link * give);
    simd::store(&level.give[i], stopped ? Doubles{} : give);
    simd::store(&stiffness_behind[i], stopped ? link : link * (own * give));
    simd::store(&push_behind[i], stopped ? Doubles{} : link * change);
  }
}

/// Takes Newton's step at level n, as far as the walls allow. Returns how many sites moved much.
double SitePaths::substitute(int n, Column& later_change) {
  Level &level = block_[n], &next = block_[n + 1];
  Column wanted, reached;
  const double cut_short = simd::sum(count_, [&](int i) {
    const Doubles s = load(&level.resource[i]),
                  to = s + load(&level.change[i]) + load(&level.carry[i]) * load(&later_change[i]);
    const Doubles within = walls_.within(i, to);
    simd::store(&wanted[i], to);
    simd::store(&reached[i], within);
    return within == s || within == part_way_to_bounds(to, s, walls_.low(i), walls_.high(i))
               ? Doubles{}
               : simd::splat(1.0);
  });
  // A site may land on a wall only if the slope there is finite.
  if (cut_short > 0) evaluate(n, reached, slope_output, slope_output + 1);

  const double tolerance = kinetics_.is_linear() ? 3e-7 : 1e-8, floor = 0.1 * scale_;
  const double *lower = model_.lower.batch(first_), *upper = model_.upper.batch(first_);
  return simd::sum(count_, [&](int i) {
    const Doubles s = load(&level.resource[i]), to = load(&wanted[i]), low = walls_.low(i),
                  high = walls_.high(i);
    Doubles end = load(&reached[i]);
    if (cut_short > 0) {
      const auto lands =
          (end == s) | ((end != to) & (simd::abs(load(program_.output(slope_output) + i)) < 1e100));
      end = lands ? end : part_way_to_bounds(to, s, low, high);
    }
    const Doubles change = end - s, room = simd::min(simd::min(end - low, high - end), simd::splat(floor));
    if (!kinetics_.is_linear())
      simd::store(&next.wanted_momentum[i],
                  load(&next.momentum[i]) + load(&next.stiffness[i]) * (load(&later_change[i]) - change));
    simd::store(&level.blocked[i],
                (to != end) & ((end == low) | (end == high)) ? simd::splat(1.0) : Doubles{});
    if (kinks_ > 0) {  // one that presses on a kink tries its other side next
      const auto down = to < end;
      end = (to != end) & (end == (down ? low : high)) &
                    Walls::is_kink(end, down ? load(lower + i) : load(upper + i))
                ? Walls::across(end, down)
                : end;
    }
    simd::store(&level.resource[i], end);
    simd::store(&later_change[i], change);
    return simd::abs(change) <= tolerance * (simd::abs(end) + room) + 1e-14 * floor ? Doubles{}
                                                                                    : simd::splat(1.0);
  });
}

bool SitePaths::minimise() {
  const int steps = mesh_.steps();
  const auto find_walls = [&](int n) {
    Column& resource = block_[n].resource;
    walls_.find(program_, first_kink_output, kinks_, model_.lower.batch(first_), model_.upper.batch(first_),
                resource.data(), count_);
    for (int i = 0; i < count_ && kinks_ > 0; i += simd::width)
      simd::store(&resource[i], walls_.within(i, load(&resource[i])));
  };
  // With kinks, both sides must have been tried.
  for (int sweep = 0, quiet = 0; sweep < most_sweeps; ++sweep) {
    double unsettled = simd::fused([&] { return linearise_step(1, sweep); });
    Column stiffness_behind = block_[1].stiffness, push_behind{}, later_change{};
    for (int n = 1; n <= steps; ++n) {
      find_walls(n);
      evaluate(n, block_[n].resource, slope_output, curvature_output + 1);
      simd::fused([&] {
        if (n < steps) unsettled += linearise_step(n + 1, sweep);
        eliminate(n, sweep >= wary_sweep, stiffness_behind, push_behind);
      });
    }
    for (int n = steps; n >= 1; --n) {
      find_walls(n);
      unsettled += simd::fused([&] { return substitute(n, later_change); });
    }
    Level& level = block_[1];
    for (int i = 0; i < count_; ++i)
      level.wanted_momentum[i] = level.momentum[i] + level.stiffness[i] * later_change[i];
    if (!std::isfinite(simd::sum(count_, [&](int i) { return load(&later_change[i]); }))) return false;
    quiet = unsettled == 0 ? quiet + 1 : 0;
    if (quiet > (kinks_ > 0 ? 1 : 0)) return true;
  }
  return false;
}

/// Adds the lower triangle of int f'_nj G_nk f'_kl, where G is the inverse of a site's tridiagonal matrix.
void SitePaths::add_response(std::span<double> response) {
  const std::size_t m = model_.constraints.size(), size = slopes_.size();
  const double* weights = levels_[0].measure().weights(first_);
  Column diagonal{}, column;
  const auto carry = [&](int n, int i) {
    return load(&block_[n].give[i]) != 0 ? load(&block_[n].carry[i]) : Doubles{};
  };
  for (int later = mesh_.steps(); later >= 1; --later) {
    for (int i = 0; i < count_; i += simd::width)
      simd::store(&diagonal[i],
                  load(&block_[later].give[i]) + carry(later, i) * carry(later, i) * load(&diagonal[i]));
    for (std::size_t row = (later - 1) * m; row < later * m; ++row) {
      for (int i = 0; i < count_; ++i) column[i] = weights[i] * diagonal[i] * slopes_[row][i];
      for (int n = later; n >= 1; --n) {
        for (std::size_t other = (n - 1) * m; other < std::min(n * m, row + 1); ++other)
          response[row * size + other] +=
              simd::sum(count_, [&](int i) { return load(&column[i]) * load(&slopes_[other][i]); });
        for (int i = 0; i < count_; i += simd::width) {
          const Doubles earlier = load(&column[i]) * carry(n - 1, i);
          simd::store(&column[i],
                      simd::abs(earlier) > 1e-200 ? earlier : Doubles{});  // subnormal numbers are slow
        }
      }
    }
  }
}

Spending SitePaths::respond(std::span<const double> multipliers, bool with_response) {
  const Measure& measure = levels_[0].measure();
  const int m = static_cast<int>(model_.constraints.size());
  const std::size_t size = multipliers.size();
  multipliers_.assign(multipliers.begin(), multipliers.end());
  for (std::size_t n = 0; n < size; ++n) multipliers_[n] /= mesh_.shares[1 + n / m];
  std::vector<long double> spent(size);
  Spending total{.size = std::vector<double>(size),
                 .response = std::vector<double>(with_response ? size * size : 0)};

  for (first_ = 0; first_ < measure.size(); first_ += block_size) {
    count_ = static_cast<int>(std::min<std::size_t>(block_size, measure.size() - first_));
    for (std::size_t n = 0; n < levels_.size(); ++n)
      std::copy_n(levels_[n].data() + first_, count_, block_[n].resource.begin());
    program_.move_to(first_, count_);
    total.bounded = minimise();
    if (!total.bounded) break;
    const double* weights = measure.weights(first_);
    for (int n = 1; n <= mesh_.steps(); ++n) {
      std::copy_n(block_[n].resource.begin(), count_, levels_[n].data() + first_);
      program_.evaluate_constraints(block_[n].resource.data(), count_);
      for (int j = 0, row = (n - 1) * m; j < m; ++j, ++row) {
        const double *f = program_.integrand(j), *slope = program_.integrand_slope(j);
        spent[row] += simd::dot(weights, f, count_);
        total.size[row] +=
            simd::sum(count_, [&](int i) { return load(weights + i) * simd::abs(load(f + i)); });
        for (int i = 0; i < count_ && with_response; ++i)
          slopes_[row][i] = block_[n].give[i] != 0 ? slope[i] : 0;
      }
    }
    if (with_response) simd::fused([&] { add_response(total.response); });
  }

  total.spent.assign(spent.begin(), spent.end());
  total.bounded = !measure.comm().any(!total.bounded);
  for (std::vector<double>* sums : {&total.spent, &total.size, &total.response})
    measure.comm().reduce(std::span(*sums), MPI_SUM);
  if (with_response) mirror_lower_triangle(total.response, size);
  return total;
}

}  // namespace equipart
