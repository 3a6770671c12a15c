#include "facility/levels.hpp"

#include <cmath>
#include <limits>

#include "equipart/facility/theory.hpp"
#include "facility/orderless_sums.hpp"
#include "facility/pyramid.hpp"
#include "facility/seeds.hpp"

namespace equipart::facility {
namespace {

std::int64_t all_facilities(const Options& options) { return options.count + std::ssize(options.existing); }

double seed_exponent(const Surface& surface, const Options& options) {
  return options.seed_exponent.value_or(ideal_exponent(surface.geometry().dimension, options.power));
}

/// Scales the weights by a power of two, so that the greatest is near 1, and returns the factor that undoes
/// it.
double rescale(const Comm& comm, Columns& points) {
  constexpr double tiny = std::numeric_limits<double>::min();
  const std::span weights(points.weights.data(), points.size());
  double greatest = tiny;
  for (const double weight : weights) greatest = std::max(greatest, weight);
  const double unit = std::ldexp(1, std::ilogb(comm.max(greatest)));
  if (!std::isfinite(unit)) throw InputError("the weights at one place add up to more than 1e308");
  for (double& weight : weights) weight = std::max(weight * (1 / unit), tiny);
  return unit;
}

double weight_of(const Comm& comm, const Columns& points, std::int64_t count) {
  OrderlessSums<1> total(1, {2.0 * static_cast<double>(count)});
  for (std::size_t n = 1; n < points.buckets.size(); ++n) {
    const double* weights = points.weights.data() + points.buckets[n - 1];
    total.add(0, {simd::sum(static_cast<int>(points.buckets[n] - points.buckets[n - 1]),
                            [&](int i) { return simd::load(weights + i); })});
  }
  total.reduce(comm);
  return total(0, 0);
}

/// The facilities that the theory puts in the fullest block.
double crowding(const Comm& comm, const Events& blocks, double exponent, std::int64_t facilities) {
  double total = 0, most = 0;
  for_each_batch(blocks.size(), [&](std::size_t first, int count) {
    Batch worths{};
    std::copy_n(&blocks.weights[first], count, worths.begin());
    Batch raised;
    simd::raise(worths.data(), exponent, count, raised.data());
    for (const double worth : std::span(raised).first(count)) total += worth, most = std::max(most, worth);
  });
  return static_cast<double>(facilities) * comm.max(most) / comm.sum(total);
}

/// The largest blocks of which each facility still has enough. Nothing if there are none.
std::optional<Events> blocks_for(const Comm& comm, const Surface& surface, const Cells& cells,
                                 const Options& options) {
  constexpr double least_blocks = 16384, blocks_per_facility = 100, most_crowding = 0.25;
  const int dimension = surface.geometry().dimension;
  const double cells_per_block =
      static_cast<double>(cells.global_size()) /
      std::max(least_blocks, blocks_per_facility * static_cast<double>(all_facilities(options)));
  int side = 1;
  while (std::pow(2.0 * side, dimension) <= cells_per_block) side *= 2;
  while (side > 1) {
    Events blocks = cells.blocks(side);
    double crowd = crowding(comm, blocks, seed_exponent(surface, options), all_facilities(options));
    if (!(crowd > most_crowding)) return blocks;
    for (; side > 1 && crowd > most_crowding; side /= 2) crowd /= 1 << dimension;
  }
  return std::nullopt;
}

}  // namespace

Levels::Levels(const Grid& grid, const Surface& surface, const Demand& demand, const Options& options) {
  const Comm& comm = grid.comm();
  Columns points = ordered_along_curve(comm, surface, demand);
  weight_unit = rescale(comm, points);
  add_copies(comm, surface, std::move(points), options);
}

Levels::Levels(const Grid& grid, const Surface& surface, const Field& density, const Options& options) {
  auto cells = std::make_unique<const Cells>(grid, surface, density);
  const std::optional<Events> blocks = blocks_for(grid.comm(), surface, *cells, options);
  Columns points = ordered_along_curve(
      grid.comm(), surface,
      [&](const std::function<void(const Events&)>& visit) { blocks ? visit(*blocks) : cells->list(visit); });
  if (blocks) tiles.push_back(std::move(cells));
  cells.reset();
  add_copies(grid.comm(), surface, std::move(points), options);
}

void Levels::add_copies(const Comm& comm, const Surface& surface, Columns points, const Options& options) {
  const std::int64_t count = comm.sum<std::int64_t>(points.size()), facilities = all_facilities(options);
  if (count == 0) throw InputError("nobody is to be served: no place has a weight");
  if (options.count > count) {
    throw InputError("there are {0} facilities to place, but only {1} populated cell{2} or distinct point{2}",
                     options.count, count, count == 1 ? "" : "s");
  }
  total_weight = weight_of(comm, points, count);
  const Columns* last = nullptr;
  const auto add = [&](Columns level) {
    auto cloud = std::make_unique<const Cloud>(comm, std::move(level), facilities);
    last = &cloud->points();
    tiles.push_back(std::move(cloud));
  };
  add(std::move(points));
  if (options.count == 0) return;

  Pyramid pyramid(comm, *last, total_weight, seed_exponent(surface, options));
  constexpr std::int64_t ratio = 4, points_per_facility = 32, points_per_seed = 6;
  const std::int64_t coarsest =  // few facilities can afford more
      std::max(points_per_facility * facilities, std::clamp<std::int64_t>(128 * facilities, 1024, 4096));
  std::int64_t size = coarsest;
  while (3 * ratio * size <= count) size *= ratio;
  for (; size >= coarsest && 2 * size <= count; size /= ratio) add(pyramid.next_copy(*last, size));
  const Columns parcels =
      pyramid.next_copy(*last, std::max<std::int64_t>(points_per_seed * facilities, 1024));
  seeds = seeds_by_worth(comm, parcels, pyramid.worths(parcels), std::min(facilities, count),
                         Random(options.seed));
}

}  // namespace equipart::facility
