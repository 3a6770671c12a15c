#include "equipart/estimation/kernel.hpp"

#include <numeric>

#include "equipart/runtime/memory.hpp"
#include "estimation/bandwidth.hpp"
#include "estimation/binning.hpp"
#include "estimation/kernel_shape.hpp"
#include "estimation/rounding.hpp"
#include "estimation/smoothing.hpp"

namespace equipart {
namespace {

void validate(const Geometry& geometry, const KernelOptions& options) {
  if (!options.bandwidths.empty() && std::ssize(options.bandwidths) != geometry.dimension)
    throw InputError("there are {} bandwidths for {} axes", options.bandwidths.size(), geometry.dimension);
  if (options.is_spherical && geometry.dimension < 2) throw InputError("is_spherical needs two axes");
  for (int axis = 0; axis < std::ssize(options.bandwidths); ++axis) {
    const double length = geometry.upper[axis] - geometry.lower[axis];
    if (!(options.bandwidths[axis] >= 0 &&
          (options.bandwidths[axis] <= length || (options.is_spherical && axis == 0))))
      throw InputError("the bandwidth along {} is {}, but must be from 0 to the grid's length, {}",
                       axis_names()[axis], options.bandwidths[axis], length);
  }
  if (options.times.empty()) return;
  const double span = options.period ? options.period->high - options.period->low : 0;
  if (!(options.time_bandwidth > 0 && std::isfinite(options.time_bandwidth)) ||
      (span > 0 && options.time_bandwidth > 100 * span))
    throw InputError(
        "the bandwidth in time is {}, but must be positive, and within 100 times the events' span",
        options.time_bandwidth);
}

/// Each event's weight, times its kernel in time if it has one.
std::vector<double> weights_at(std::optional<double> time, const Events& events,
                               const KernelOptions& options) {
  if (time && events.times.size() != events.size()) throw InputError("the events have no times");
  std::vector<double> weights =
      time ? nearness_to(*time, events, options) : std::vector<double>(events.size(), 1);
  for (std::size_t n = 0; n < events.weights.size(); ++n) weights[n] *= events.weights[n];
  return weights;
}

double total_of(const Comm& comm, const Block<double>& masses) {
  return comm.sum(std::reduce(masses.data(), masses.data() + masses.box().count()));
}

/// Turns the masses of cells into a density.
Field density_of(const Grid& grid, Block<double> masses, double total) {
  Field density = grid.to_field(std::move(masses));
  for (const CellRun& run : grid.runs()) {
    const double scale = 1 / (total * grid.geometry().volume(run.j));
    for (double& value : std::span(density.data() + run.first_site, run.i.size())) value *= scale;
  }
  return density;
}

}  // namespace

KernelEstimate estimate_by_kernels(const Grid& grid, const EventSource& events,
                                   const KernelOptions& options) {
  validate(grid.geometry(), options);
  const std::vector<double>& times = options.times;
  require_memory(grid.comm(), 16.0 * static_cast<double>(times.size() * grid.owned().count()),
                 fmt::format("an estimate at {} times", times.size()));
  const bool is_histogram = !options.bandwidths.empty() && std::ranges::max(options.bandwidths) == 0;
  const bool is_linear = !is_histogram && !grid.has_mask();
  EventCounter counter(grid);
  Bins all(grid, is_linear);
  std::optional<Bins> histogram;  // for choosing the bandwidths
  if (options.bandwidths.empty() && is_linear) histogram.emplace(grid, false);
  std::optional<double> rounding_step;  // of the first batch
  std::vector<Bins> by_time;
  by_time.reserve(times.size());
  for (std::size_t n = 0; n < times.size(); ++n) by_time.emplace_back(grid, is_linear);
  std::vector<double> totals(times.size());  // of all events, inside or not
  events([&](const Events& batch) {
    counter.add(batch);
    if (options.bandwidths.empty() && !rounding_step)
      rounding_step = detect_rounding_step(grid.geometry(), batch);
    const double* event_weights = batch.weights.empty() ? nullptr : batch.weights.data();
    all.add(batch, event_weights);
    if (histogram) histogram->add(batch, event_weights);
    for (std::size_t n = 0; n < times.size(); ++n) {
      const std::vector<double> weights = weights_at(times[n], batch, options);
      by_time[n].add(batch, weights.data());
      totals[n] += std::reduce(weights.begin(), weights.end());
    }
  });

  KernelEstimate estimate{{}, {}, options.bandwidths, counter.counts()};
  const EventCounts& counts = estimate.counts;
  if (!(counts.weight_inside > 0) || !std::isfinite(counts.weight_squares)) {
    throw InputError("of {} events, {} lie inside the grid and its mask, with a weight of {}",
                     counts.inside + counts.outside, counts.inside, counts.weight_inside);
  }
  Block<double> masses = all.masses();
  if (estimate.bandwidths.empty())
    estimate.bandwidths = choose_bandwidths(grid, masses, (histogram ? *histogram : all).masses(),
                                            counts.effective(), rounding_step.value_or(0), options);
  KernelOptions chosen = options;
  chosen.bandwidths = estimate.bandwidths;
  const auto add_density = [&](Block<double> binned, double total) {
    SmoothedMasses smoothed = smooth_masses(grid, std::move(binned), chosen, is_linear ? 1 / 6.0 : 1 / 12.0);
    if (estimate.report.converged()) estimate.report = smoothed.report;
    estimate.densities.push_back(density_of(grid, std::move(smoothed.masses), total));
  };
  const double weight = counts.weight_inside + (options.keeps_mass ? 0 : counts.weight_outside);
  if (times.empty()) add_density(std::move(masses), weight);
  for (std::size_t n = 0; n < times.size(); ++n) {
    Block<double> binned = by_time[n].masses();
    const double total = options.keeps_mass ? total_of(grid.comm(), binned) : totals[n];
    if (!(total > 1e-250))
      throw InputError("no event lies near the time {}; widen the bandwidth in time", times[n]);
    estimate.time_densities.push_back(total / weight);
    add_density(std::move(binned), total);
  }
  return estimate;
}

ExactValues sum_kernels(const Comm& comm, const Geometry& box, const EventSource& events,
                        const Events& points, const KernelOptions& options) {
  validate(box, options);
  if (options.bandwidths.empty() || std::ranges::min(options.bandwidths) == 0)
    throw InputError("exact values need positive bandwidths");
  const bool has_times = !points.times.empty();
  ExactValues values{std::vector<double>(points.size()), std::vector<double>(points.size())};
  double total = 0;
  events([&](const Events& given) {
    Events batch = given;
    batch.weights = weights_at(std::nullopt, given, options);
    for (int axis = 0; axis < box.dimension && options.keeps_mass; ++axis) {
      for (std::size_t n = 0; n < batch.size(); ++n)
        batch.weights[n] *=
            batch.places[axis][n] >= box.lower[axis] && batch.places[axis][n] <= box.upper[axis] ? 1 : 0;
    }
    total += std::reduce(batch.weights.begin(), batch.weights.end());
    if (has_times && batch.times.empty()) throw InputError("the events have no times");
    for (std::size_t point = comm.rank(); point < points.size(); point += comm.size()) {
      std::vector<double> terms = has_times ? weights_at(points.times[point], batch, options) : batch.weights;
      values.conditional[point] += std::reduce(terms.begin(), terms.end());
      const double latitude = options.is_spherical ? points.places[1][point] : 0;
      for (int axis = 0; axis < box.dimension; ++axis) {
        const double place = points.places[axis][point];
        const auto walls =
            options.keeps_mass ? std::optional(Interval{box.lower[axis], box.upper[axis]}) : std::nullopt;
        std::ranges::transform(
            terms,
            kernel_at(options.shape, place, get_local_bandwidth(box, options, axis, latitude),
                      batch.places[axis], walls),
            terms.begin(), std::multiplies());
        if (walls && (place < walls->low || place > walls->high)) terms.assign(terms.size(), 0);
      }
      values.joint[point] += std::reduce(terms.begin(), terms.end());
    }
  });
  comm.reduce(std::span(values.joint), MPI_SUM);
  comm.reduce(std::span(values.conditional), MPI_SUM);
  std::ranges::transform(values.joint, values.conditional, values.conditional.begin(), std::divides());
  for (double& value : values.joint) value /= total;
  if (!has_times) values.conditional.clear();
  return values;
}

}  // namespace equipart
