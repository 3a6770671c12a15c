#include "facility/tally.hpp"

#include "facility/sweep.hpp"

namespace equipart::facility {
namespace {

using simd::Doubles;
using RivalList = std::span<const Rival>;

/// The arc over the chord on the globe: asin(s) / s, with s the chord over the diameter.
Doubles arc_ratio(Doubles chord_squared) {
  const Doubles t = chord_squared * (0.25 / (Surface::earth_radius * Surface::earth_radius));
  constexpr double reach = 0.01;  // of the series, which is then within 2e-14
  const Doubles series =
      1 + t * (1.0 / 6 + t * (3.0 / 40 + t * (5.0 / 112 + t * (35.0 / 1152 + t * (63.0 / 2816)))));
  if (!simd::any(t > reach)) return series;
  const Doubles sine = simd::sqrt(simd::min(t, simd::splat(1.0)));
  return t > reach ? simd::pack_of<Doubles>([&](int lane) { return std::asin(sine[lane]); }) / sine : series;
}

/// Distances on the surface, from the squares of those in its space.
template <int axes>
struct Ruler {
  explicit Ruler(const Metric& metric)
      : is_globe(axes == 3 && metric.surface.is_globe()), power(metric.power) {}

  Doubles square(Doubles straight) const {
    if (axes < 3 || !is_globe) return straight;
    const Doubles ratio = arc_ratio(straight);
    return straight * ratio * ratio;
  }
  Doubles cost(Doubles straight) const {
    return power == 1 ? simd::sqrt(square(straight)) : square(straight);
  }
  /// d(arc) / d(chord) times arc / chord for means, and without that factor for medians.
  Doubles slope(Doubles straight) const {
    if (axes < 3 || !is_globe) return simd::splat(1.0);
    constexpr double per_square = 0.25 / (Surface::earth_radius * Surface::earth_radius);
    const Doubles cosine = simd::sqrt(simd::max(1 - straight * per_square, simd::splat(1e-6)));
    return (power == 1 ? simd::splat(1.0) : arc_ratio(straight)) / cosine;
  }

  bool is_globe;
  int power;
};

double greatest_cost(const Metric& metric) {
  return metric.total_weight * std::pow(metric.surface.diameter(), metric.power);
}

template <int axes, int power>
Pulls pulls(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  const Ruler<axes> ruler(metric);
  const double weight = metric.total_weight, least = metric.least_distance();
  std::array<double, axes + 2> bounds;
  bounds.fill(greatest_cost(metric) / metric.surface.diameter());
  bounds[0] = greatest_cost(metric);
  bounds[1] = power == 1 ? weight / least : 2 * weight;
  Sweep<axes, SweepKind{.plain = 2, .has_moments = true, .scored = power == 1 ? 1 : -1}> sweep(
      metric, tiles, sites, bounds, [=](Doubles weights, const Nearest<1>& nearest, RivalList) {
        const Doubles square = nearest.square[0], pull = weights * ruler.slope(square);
        if constexpr (power == 2) return std::array{weights * ruler.square(square), pull};
        const Doubles chord = simd::sqrt(square),
                      arc = axes == 3 && ruler.is_globe ? chord * arc_ratio(square) : chord;
        return std::array{weights * arc, pull / simd::max(chord, simd::splat(least))};
      });
  Pulls found{std::vector<Pulls::Sums>(sites.size()), std::move(sweep.witnesses)};
  for (std::size_t n = 0; n < sites.size(); ++n) {
    found.sums[n] = {sweep.sums(n, 0), sweep.sums(n, 1), {}};
    for (int axis = 0; axis < axes; ++axis) found.sums[n].force[axis] = sweep.sums(n, 2 + axis);
  }
  return found;
}

template <int axes>
Usefulness usefulness(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  // The gap to the heir in the upper bits, and its index in the lower ones.
  constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max(), index_mask = (1 << 30) - 1;
  std::vector<std::int64_t> heirs(sites.size(), none);
  const Ruler<axes> ruler(metric);
  const Sweep<axes, SweepKind{.plain = 1, .depth = 2}> sweep(
      metric, tiles, sites, {greatest_cost(metric)},
      [&](Doubles weights, const Nearest<2>& nearest, RivalList rivals) {
        for (int lane = 0; lane < simd::lanes<double> && nearest.rival[0][lane] >= 0; ++lane) {
          const Rival &owner = rivals[static_cast<int>(nearest.rival[0][lane])],
                      &heir = rivals[static_cast<int>(nearest.rival[1][lane])];
          const auto gap = std::bit_cast<std::int64_t>(squared_gap(owner.place, heir.place));
          heirs[owner.index] = std::min(heirs[owner.index], (gap & ~index_mask) | heir.index);
        }
        return std::array{weights * (ruler.cost(nearest.square[1]) - ruler.cost(nearest.square[0]))};
      });
  metric.comm.reduce(std::span(heirs), MPI_MIN);
  Usefulness found{std::vector<double>(sites.size()), std::vector<int>(sites.size())};
  for (std::size_t n = 0; n < sites.size(); ++n) {
    found.losses[n] = sweep.sums(n, 0);
    found.heirs[n] = heirs[n] == none ? -1 : static_cast<int>(heirs[n] & index_mask);
  }
  return found;
}

template <int axes>
Needs needs(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  const Ruler<axes> ruler(metric);
  Sweep<axes, SweepKind{.plain = 2, .scored = 1}> sweep(
      metric, tiles, sites, {metric.total_weight, greatest_cost(metric)},
      [=](Doubles weights, const Nearest<1>& nearest, RivalList) {
        return std::array{weights, weights * ruler.cost(nearest.square[0])};
      });
  Needs found{std::vector<double>(sites.size()), std::vector<double>(sites.size()),
              std::move(sweep.witnesses)};
  for (std::size_t n = 0; n < sites.size(); ++n)
    found.weights[n] = sweep.sums(n, 0), found.costs[n] = sweep.sums(n, 1);
  return found;
}

template <int axes>
Census census(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  const Ruler<axes> ruler(metric);
  const double weight = metric.total_weight, diameter = metric.surface.diameter();
  Sweep<axes, SweepKind{.plain = 3, .scored = 3}> sweep(
      metric, tiles, sites, {weight, weight * diameter, weight * diameter * diameter},
      [=](Doubles weights, const Nearest<1>& nearest, RivalList) {
        const Doubles square = ruler.square(nearest.square[0]), distance = simd::sqrt(square);
        return std::array{weights, weights * distance, weights * square, weights > 0 ? distance : Doubles{}};
      });
  Census found{std::vector<Census::Sums>(sites.size()), std::move(sweep.witnesses)};
  for (std::size_t n = 0; n < sites.size(); ++n)
    found.sums[n] = {sweep.sums(n, 0), sweep.sums(n, 1), sweep.sums(n, 2)};
  return found;
}

}  // namespace

Pulls pulls_on(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  return with_axes(metric.surface.axes(), [&](auto axes) {
    return metric.power == 1 ? pulls<axes, 1>(metric, tiles, sites) : pulls<axes, 2>(metric, tiles, sites);
  });
}

Usefulness usefulness_of(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  return with_axes(metric.surface.axes(), [&](auto axes) { return usefulness<axes>(metric, tiles, sites); });
}

Needs needs_around(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  return with_axes(metric.surface.axes(), [&](auto axes) { return needs<axes>(metric, tiles, sites); });
}

Census census_of(const Metric& metric, const Tiles& tiles, std::span<const Place> sites) {
  return with_axes(metric.surface.axes(), [&](auto axes) { return census<axes>(metric, tiles, sites); });
}

}  // namespace equipart::facility
