#include "assessment/shells.hpp"

#include <petscdt.h>

#include "equipart/numerics/calculus.hpp"
#include "equipart/runtime/petsc.hpp"
#include "equipart/space/site_program.hpp"
#include "model/site_features.hpp"
#include "runtime/share.hpp"

namespace equipart {
namespace {

/// Looks along the axes through a point, at distances from 2^-40 to 2^40.
class Scout {
 public:
  Scout(const std::vector<Interval>& box, const Formula& density)
      : box_(box), log_density_({in_logarithms(density).log}, axis_names(static_cast<int>(box.size()))) {
    for (const Interval side : box) peak_.push_back(std::clamp(0.0, side.low, side.high));
    for (int round = 0; round < 12; ++round) {
      for (std::size_t axis = 0; axis < box.size(); ++axis) peak_[axis] += best_step(axis, 0);
    }
  }

  double peak(std::size_t axis) const { return peak_[axis]; }
  /// The distance around which most of the mass on this line lies: the standard deviation, for a normal.
  double width(std::size_t axis) {
    const double step = best_step(axis, 1);
    return step != 0 ? std::abs(step) : 1;
  }

 private:
  /// The step from the peak that makes p |step|^exponent greatest.
  double best_step(std::size_t axis, double exponent) {
    double best = 0, height = exponent == 0 ? log_density_after(axis, 0) : -INFINITY;
    for (int n = -160; n <= 160; ++n) {
      for (const double step : {std::exp2(n / 4.0), -std::exp2(n / 4.0)}) {
        const double here = log_density_after(axis, step) + exponent * std::log(std::abs(step));
        if (here <= height + 1e-9) continue;
        best = step;
        height = here;
      }
    }
    return best;
  }

  double log_density_after(std::size_t axis, double step) {
    if (peak_[axis] + step < box_[axis].low || peak_[axis] + step > box_[axis].high) return -INFINITY;
    for (std::size_t n = 0; n < peak_.size(); ++n)
      log_density_.set(static_cast<int>(n), peak_[n] + (n == axis ? step : 0));
    log_density_.run(1);
    return std::fmax(*log_density_.output(0), -INFINITY);
  }

  const std::vector<Interval>& box_;
  Program log_density_;
  std::vector<double> peak_;
};

struct Node {
  double place, weight;
  int shell;
};

std::vector<Node> nodes_on(const ShellAxis& axis, int count, int order) {
  std::vector<double> places(order), weights(order);
  check(PetscDTGaussQuadrature(order, 0, 1, places.data(), weights.data()));
  std::vector<Node> nodes;
  for (int shell = 0; shell < count; ++shell) {
    for (const double outer : {-std::ldexp(axis.width, shell), std::ldexp(axis.width, shell)}) {
      const double from =
                       std::clamp(axis.centre + (shell > 0 ? outer / 2 : 0), axis.side.low, axis.side.high),
                   to = std::clamp(axis.centre + outer, axis.side.low, axis.side.high);
      if (from == to) continue;
      const auto [low, high] = std::minmax(from, to);
      std::vector<double> ends(std::ranges::upper_bound(axis.breakpoints, low),
                               std::ranges::lower_bound(axis.breakpoints, high));
      ends.push_back(high);
      for (double start = low; const double end : ends) {
        for (int n = 0; n < order; ++n)
          nodes.push_back({std::lerp(start, end, places[n]), weights[n] * (end - start), shell});
        start = end;
      }
    }
  }
  return nodes;
}

/// Sums the shells and the tail. Each is sums[n] exp(peaks[n]), and has the magnitude sizes[n] exp(peaks[n]).
ShellIntegral total_of(const std::vector<double>& peaks, const std::vector<double>& sums,
                       const std::vector<double>& sizes, double tolerance) {
  const int count = static_cast<int>(peaks.size()), last = count - 1;
  const double peak = std::ranges::max(peaks);
  if (peak == -INFINITY) return {.log = peak, .log_size = peak};
  const auto top = std::ranges::max_element(peaks) - peaks.begin();
  if (std::ranges::any_of(sums, [](double sum) { return std::isnan(sum); })) return {};
  if (peak == INFINITY) return {.sign = std::copysign(1.0, sums[top]), .log = peak};

  const auto scaled = [&](const std::vector<double>& of, int n) { return of[n] * std::exp(peaks[n] - peak); };
  double sum = 0, size = 0;
  for (int n = 0; n < count; ++n) {
    sum += scaled(sums, n);
    size += scaled(sizes, n);
  }
  int needed = count;
  while (scaled(sizes, needed - 1) < 1e-6 * tolerance * size) --needed;

  const auto log_ratio = [&](int n) { return peaks[n] - peaks[n - 1] + std::log(sizes[n] / sizes[n - 1]); };
  if (count == Shells::most) {
    // Shells of 1/|x| are equal, but for the shift of the centre.
    constexpr double level = -1e-5;
    if (log_ratio(last) > level && log_ratio(last - 1) > level && std::abs(sums[last]) > 0.99 * sizes[last])
      return {.sign = std::copysign(1.0, sums[last]), .log = INFINITY};
    if (log_ratio(last) > level) return {};
    if (needed == count) {
      const auto tail = [&](int n) { return scaled(sums, last) / std::expm1(-log_ratio(n)); };
      if (!(std::abs(tail(last) - tail(last - 1)) <= tolerance * size)) return {};
      sum += tail(last);
    }
  }
  return {std::copysign(1.0, sum), peak + std::log(std::abs(sum)), peak + std::log(size), needed};
}

}  // namespace

std::vector<ShellAxis> fit_shells(const std::vector<Interval>& box, const std::vector<Formula>& densities) {
  std::vector<ShellAxis> axes;
  for (const Formula& density : densities) {
    Scout scout(box, density);
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (axes.size() == axis) axes.push_back({box[axis], scout.peak(axis), INFINITY});
      axes[axis].width = std::min(axes[axis].width, scout.width(axis));
    }
  }
  return axes;
}

bool add_breakpoints(const Comm& comm, const std::vector<Formula>& formulas, std::vector<ShellAxis>& axes) {
  const std::vector<std::string> names = axis_names(static_cast<int>(axes.size()));
  const auto get_reach = [](const ShellAxis& axis, double sign) {
    return std::min(std::ldexp(axis.width, Shells::most - 1),
                    sign * ((sign > 0 ? axis.side.high : axis.side.low) - axis.centre));
  };
  bool is_complete = true;
  for (std::size_t n = 0; n < axes.size(); ++n) {
    ShellAxis& axis = axes[n];
    ParameterDomain others;
    for (std::size_t other = 0; other < axes.size(); ++other) {
      if (other == n) continue;
      others.names.push_back(names[other]);
      others.pieces.push_back({{axes[other].centre - get_reach(axes[other], -1),
                                axes[other].centre + get_reach(axes[other], 1)}});
    }
    // Each direction is scanned in the distance from the centre.
    for (const double sign : {-1.0, 1.0}) {
      const FeatureScanOptions options{
          .high = get_reach(axis, sign),
          .scale = axis.width,
          .max_count = std::array<std::size_t, 3>{4000, 400, 60}[axes.size() - 1],
          .resolves_oscillations = false};
      if (!(options.high > 0)) continue;
      std::vector<Formula> shifted = formulas;
      for (Formula& formula : shifted)
        formula = substitute(formula, names[n], axis.centre + sign * Formula::variable(names[n]));
      const FeatureScan scan = scan_features(comm, shifted, names[n], others, options);
      is_complete &= scan.is_complete;
      std::vector<double> distances;
      for (const auto [before, after] : scan.switches) {
        if (before > 0) distances.push_back((before + after) / 2);
      }
      // Oscillations and wide peaks need no breakpoints, since the order of the rule rises until they settle.
      for (int shell = 0; shell < Shells::most; ++shell) {
        const double outer = std::ldexp(axis.width, shell), inner = shell > 0 ? outer / 2 : 0,
                     end = std::min(outer, options.high);
        for (auto node = std::ranges::upper_bound(scan.mesh, inner);
             node != scan.mesh.end() && *std::prev(node) < end; ++node) {
          if (*node - *std::prev(node) < (end - inner) / 6)
            distances.insert(distances.end(), {*std::prev(node), *node});
        }
      }
      for (const double distance : distances) axis.breakpoints.push_back(axis.centre + sign * distance);
    }
    comm.broadcast(axis.breakpoints);
    std::ranges::sort(axis.breakpoints);
    axis.breakpoints.erase(std::ranges::unique(axis.breakpoints).begin(), axis.breakpoints.end());
  }
  return is_complete;
}

double Shells::site_count(const std::vector<ShellAxis>& axes, int count, int order) {
  double sites = 1;
  for (const ShellAxis& axis : axes) sites *= order * static_cast<double>(nodes_on(axis, count, 1).size());
  return sites;
}

Shells::Shells(const Comm& comm, const std::vector<ShellAxis>& axes, const Formula& mask, int count,
               int order)
    : count_(count) {
  const Share share(comm, static_cast<std::int64_t>(site_count(axes, count, order)));
  const std::size_t first = share.first, own = share.size;
  Buffer<double> weights(own);
  std::ranges::fill(weights, 1.0);
  std::vector<Buffer<double>> coordinates;
  std::vector<int> shells(own);
  for (std::size_t stride = 1; const ShellAxis& axis : axes) {
    const std::vector<Node> nodes = nodes_on(axis, count, order);
    Buffer<double>& places = coordinates.emplace_back(own);
    for (std::size_t site = 0; site < own; ++site) {
      const Node& node = nodes[(first + site) / stride % nodes.size()];
      places[site] = node.place;
      weights[site] *= node.weight;
      shells[site] = std::max(shells[site], node.shell);
    }
    stride *= nodes.size();
  }
  const Field inside =
      sample(std::make_shared<Points>(comm, std::move(weights), std::move(coordinates)), mask);
  measure_ = sites_where(inside);
  for (std::size_t site = 0; site < own; ++site) {
    if (inside[site] != 0) shell_of_site_.push_back(shells[site]);
  }
}

ShellIntegral Shells::integrate(const Field& sign, const Field& log, double tolerance) const {
  std::vector<double> peaks(count_, -INFINITY), sums(count_), sizes(count_);
  for (std::size_t site = 0; site < log.size(); ++site)
    peaks[shell_of_site_[site]] = std::fmax(peaks[shell_of_site_[site]], log[site]);
  measure_->comm().reduce(std::span(peaks), MPI_MAX);
  for (std::size_t site = 0; site < log.size(); ++site) {
    if (log[site] == -INFINITY) continue;
    const int shell = shell_of_site_[site];
    const double size =
        *measure_->weights(site) * (log[site] == INFINITY ? 1 : std::exp(log[site] - peaks[shell]));
    sums[shell] += sign[site] * size;
    sizes[shell] += size;
  }
  measure_->comm().reduce(std::span(sums), MPI_SUM);
  measure_->comm().reduce(std::span(sizes), MPI_SUM);
  return total_of(peaks, sums, sizes, tolerance);
}

std::shared_ptr<const Measure> sites_where(const Field& keep) {
  const Measure& all = keep.measure();
  const auto kept = [&](const auto& value_at) {
    Buffer<double> values(keep.size() - std::ranges::count(keep, 0.0));
    for (std::size_t site = 0, next = 0; site < keep.size(); ++site) {
      if (keep[site] != 0) values[next++] = value_at(site);
    }
    return values;
  };
  std::vector<Buffer<double>> coordinates(all.dimension());
  for (int axis = 0; axis < all.dimension(); ++axis)
    coordinates[axis] = kept([&](std::size_t site) { return all.coordinate(axis, site); });
  return std::make_shared<Points>(all.comm(), kept([&](std::size_t site) { return *all.weights(site); }),
                                  std::move(coordinates));
}

}  // namespace equipart
