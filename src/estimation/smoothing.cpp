#include "estimation/smoothing.hpp"

#include <numeric>

#include "equipart/diffusion/snapshots.hpp"
#include "equipart/space/halo.hpp"
#include "estimation/kernel_shape.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// In cells.
double width_along(const Grid& grid, const KernelOptions& options, int axis, int row,
                   double binning_variance) {
  const Geometry& geometry = grid.geometry();
  const double width =
      get_local_bandwidth(geometry, options, axis, geometry.centre(1, row)) / geometry.spacing(axis);
  return options.shape == KernelShape::gaussian
             ? std::sqrt(std::max(width * width - binning_variance, width * width / 4))
             : width;
}

/// At distances of 0, 1, 2... cells, adding up to 1 over both sides. A kernel with corners is averaged over
/// each cell.
std::vector<double> taps_of(KernelShape shape, double width) {
  if (width == 0) return {1};
  const int samples = shape == KernelShape::gaussian && width > 0.6 ? 1 : 16;
  std::vector<double> distances(static_cast<std::size_t>(reach_of(shape) * width + 1.5)),
      taps(distances.size());
  std::ranges::iota(distances, 0);
  for (int n = 0; n < samples; ++n)
    add_kernel(shape, (n + 0.5) / samples - 0.5, std::max(width, 0.05), distances.data(),
               static_cast<int>(taps.size()), taps.data());
  const double total = 2 * std::reduce(taps.begin(), taps.end()) - taps[0];
  for (double& tap : taps) tap /= total;
  return taps;
}

void convolve_row(const double* source, std::ptrdiff_t stride, const std::vector<double>& taps, int count,
                  double* target) {
  constexpr int lanes = simd::lanes<double>, packs = 4;
  for (int i = 0; i < count; i += packs * lanes) {
    std::array<simd::Doubles, packs> sums;
    simd::unrolled<packs>([&](int p) { sums[p] = taps[0] * simd::load(source + i + p * lanes); });
    for (int n = 1; n < std::ssize(taps); ++n) {
      const double *below = source + i - n * stride, *above = source + i + n * stride;
      simd::unrolled<packs>([&](int p) {
        sums[p] += taps[n] * (simd::load(below + p * lanes) + simd::load(above + p * lanes));
      });
    }
    simd::unrolled<packs>(
        [&](int p) { simd::store_first(target + i + p * lanes, sums[p], count - i - p * lanes); });
  }
}

/// One set of taps for each row where they differ by rows, and otherwise one for all.
using RowTaps = std::vector<std::vector<double>>;

RowTaps compute_row_taps(const Grid& grid, const KernelOptions& options, int axis, double binning_variance) {
  RowTaps taps(options.is_spherical && axis == 0 ? grid.geometry().cells[1] : 1);
  for (int row = 0; row < std::ssize(taps); ++row)
    taps[row] = taps_of(options.shape, width_along(grid, options, axis, row, binning_variance));
  return taps;
}

void convolve(const Grid& grid, int axis, const RowTaps& taps, bool has_mirrors, Block<double>& values) {
  constexpr int columns_in_cache = 128;
  const Partition& partition = grid.partition();
  const int radius =
      grid.comm().max(static_cast<int>(std::ranges::max_element(taps, {}, std::ranges::size)->size())) - 1;
  const Wanted wanted = [&](int along, int part) {
    return along == axis ? partition.range(along, part).grown(radius, radius) : partition.range(along, part);
  };
  Block<double> wide(wanted_box(partition, wanted));
  exchange(partition, values, wanted, wide);
  if (has_mirrors) reflect(wide, wide.box(), axis, partition.sizes()[axis], Mirror::cells);
  const Triple sizes = grid.owned().sizes();
  for_each_tile(grid.owned(), {axis == 0 ? sizes[0] : columns_in_cache, axis == 2 ? 1 : sizes[1], sizes[2]},
                [&](const Box& tile) {
                  const int i = tile[0].begin;
                  simd::fused([&] {
                    for_each_row(tile, [&](int j, int k) {
                      convolve_row(wide.at(i, j, k), wide.stride(axis), taps[taps.size() > 1 ? j : 0],
                                   tile[0].size(), values.at(i, j, k));
                    });
                  });
                });
}

/// On axes that are scaled so that each bandwidth is 1, a Gaussian is the diffusion up to t = 1/2.
void add_diffused_masses(const Grid& grid, const Block<double>& masses, const std::vector<double>& widths,
                         SmoothedMasses& sum) {
  Geometry scaled{grid.dimension(), grid.geometry().cells};
  for (int axis = 0; axis < scaled.dimension; ++axis)
    scaled.upper[axis] = scaled.cells[axis] / std::max(widths[axis], 1e-3);
  const Grid whole(grid.comm(), scaled);
  const auto add = [&](double /*time*/, const Block<double>& spread) {
    // The solver's error may leave an empty cell just under 0.
    std::transform(spread.data(), spread.data() + grid.owned().count(), sum.masses.data(), sum.masses.data(),
                   [](double mass, double total) { return total + (mass > 0 ? mass : 0); });
  };
  sum.report.include(diffuse(whole.masked(whole.to_field(grid.to_block(Field(grid.measure(), 1), 0))), masses,
                             std::array{0.5}, add),
                     "the kernel estimate");
}

/// The diffusion has one width along x. Where that differs by rows, each row's mass is shared between the two
/// nearest of a geometric series of widths, so that its variance is right.
SmoothedMasses diffuse_within_mask(const Grid& grid, const Block<double>& masses,
                                   const KernelOptions& options, std::vector<double> widths,
                                   double binning_variance) {
  constexpr double max_variance_ratio = 2;
  const auto get_variance = [&](int row) {
    return std::pow(width_along(grid, options, 0, row, binning_variance), 2);
  };
  double least = INFINITY, greatest = 0;
  for (const CellRun& run : grid.runs()) {
    const double* row = masses.at(run.i.begin, run.j, run.k);
    if (std::all_of(row, row + run.i.size(), [](double mass) { return mass == 0; })) continue;
    least = std::min(least, get_variance(run.j));
    greatest = std::max(greatest, get_variance(run.j));
  }
  least = grid.comm().min(least);
  greatest = grid.comm().max(greatest);
  SmoothedMasses sum{Block<double>(grid.owned())};
  if (greatest <= 1.05 * least) {
    if (options.is_spherical && greatest > 0) widths[0] = std::sqrt((least + greatest) / 2);
    add_diffused_masses(grid, masses, widths, sum);
    return sum;
  }

  const int interval_count =
      grid.comm().max(static_cast<int>(std::ceil(std::log(greatest / least) / std::log(max_variance_ratio))));
  const double ratio = grid.comm().max(std::pow(greatest / least, 1.0 / interval_count));
  double variance = least;
  for (int node = 0; node <= interval_count; ++node, variance *= ratio) {
    Block<double> part(grid.owned());
    for (const CellRun& run : grid.runs()) {
      const double relative = get_variance(run.j) / variance,
                   weight = std::max(std::min(relative * ratio - 1, ratio - relative) / (ratio - 1), 0.0);
      const double* row = masses.at(run.i.begin, run.j, run.k);
      std::transform(row, row + run.i.size(), part.at(run.i.begin, run.j, run.k),
                     [=](double mass) { return weight * mass; });
    }
    widths[0] = std::sqrt(variance);
    add_diffused_masses(grid, part, widths, sum);
  }
  return sum;
}

}  // namespace

SmoothedMasses smooth_masses(const Grid& grid, Block<double> masses, const KernelOptions& options,
                             double binning_variance) {
  std::vector<double> widths(grid.dimension());
  for (int axis = 0; axis < grid.dimension(); ++axis)
    widths[axis] = width_along(grid, options, axis, 0, binning_variance);
  if (std::ranges::max(widths) == 0) return {std::move(masses)};
  const bool is_walled = options.keeps_mass && grid.has_mask();
  if (is_walled && options.shape == KernelShape::gaussian)
    return diffuse_within_mask(grid, masses, options, widths, binning_variance);

  const auto spread_along = [&](int axis, Block<double>& values) {
    convolve(grid, axis, compute_row_taps(grid, options, axis, binning_variance), options.keeps_mass, values);
  };
  if (is_walled) {
    // Each mass is raised by the share of its kernel that will fall outside. That is the adjoint of the
    // smoothing, so it takes the axes in reverse.
    Block<double> inside = grid.to_block(Field(grid.measure(), 1), 0);
    for (int axis = grid.dimension() - 1; axis >= 0; --axis) spread_along(axis, inside);
    for (std::size_t cell = 0; cell < grid.owned().count(); ++cell)
      masses.data()[cell] /= masses.data()[cell] > 0 ? inside.data()[cell] : 1;
  }
  for (int axis = 0; axis < grid.dimension(); ++axis) spread_along(axis, masses);
  return {std::move(masses)};
}

std::vector<double> compute_centre_weights(const Grid& grid, const KernelOptions& options,
                                           double binning_variance) {
  std::vector<double> weights(grid.geometry().cells[1], 1);
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const RowTaps taps = compute_row_taps(grid, options, axis, binning_variance);
    for (std::size_t row = 0; row < weights.size(); ++row) weights[row] *= taps[taps.size() > 1 ? row : 0][0];
  }
  return weights;
}

double get_local_bandwidth(const Geometry& geometry, const KernelOptions& options, int axis, double y) {
  if (!options.is_spherical || axis != 0) return options.bandwidths[axis];
  return std::min(options.bandwidths[0] / std::abs(std::cos(y * std::numbers::pi / 180)),
                  geometry.upper[0] - geometry.lower[0]);
}

std::vector<double> clamp_bandwidths(const Geometry& geometry, std::vector<double> bandwidths,
                                     bool is_spherical) {
  for (int axis = 0; axis < geometry.dimension; ++axis)
    bandwidths[axis] =
        std::clamp(bandwidths[axis], geometry.spacing(axis) / 2, geometry.upper[axis] - geometry.lower[axis]);
  if (is_spherical) bandwidths[0] = bandwidths[1];
  return bandwidths;
}

}  // namespace equipart
