#include "equipart/forest/statistics.hpp"

#include <bit>
#include <numeric>

#include "forest/tally.hpp"
#include "forest/theory.hpp"
#include "numerics/regression.hpp"

namespace equipart {
namespace {

PowerFit power_fit(const LineFit& line, double margin, Interval range) {
  return {line.slope, std::exp(line.intercept), {line.slope - margin, line.slope + margin}, range};
}

std::optional<Interval> tail_range(const std::vector<SizeClass>& classes, const std::vector<double>& tail) {
  constexpr double fewest_stands = 3;
  std::size_t last = classes.size(), median = 0;
  for (double stands = 0; last > 0 && stands < fewest_stands;) {
    if (classes[--last].chance > 0) stands += classes[last].stands;
  }
  while (median < last && tail[median + 1] >= tail[0] / 2) ++median;
  if (classes.empty() || classes[last].size < 2 * classes[median].size) return std::nullopt;
  return Interval{classes[median].size, classes[last].size};
}

}  // namespace

std::vector<double> event_tail(const Census& census) {
  std::vector<double> tail(census.classes.size());
  std::transform_inclusive_scan(census.classes.rbegin(), census.classes.rend(), tail.rbegin(), std::plus(),
                                [](const SizeClass& some) { return some.chance; });
  return tail;
}

std::optional<PowerFit> fit_event_tail(const Census& census) {
  constexpr int points = 32;
  const std::vector<SizeClass>& classes = census.classes;
  const std::vector<double> tail = event_tail(census);
  const auto range = tail_range(classes, tail);
  if (!range) return std::nullopt;

  std::vector<LineFit::Point> samples;
  std::vector<std::size_t> firsts;  // the first class that each counts
  for (int n = 0; n < points; ++n) {
    const double size =
        std::min(range->low * std::pow(range->high / range->low, n / (points - 1.0)), range->high);
    firsts.push_back(std::ranges::lower_bound(classes, size, {}, &SizeClass::size) - classes.begin());
    samples.push_back({std::log(size), std::log(tail[firsts.back()])});
  }
  const LineFit line(samples);
  // Without a stand of chance P, log tail falls by P / tail at each size up to its own.
  double variance = 0, pull = 0;
  for (std::size_t index = 0, n = 0; index < classes.size(); ++index) {
    for (; n < points && firsts[n] == index; ++n) pull += line.pull_of(samples[n]) / tail[index];
    variance += classes[index].chance_squares * pull * pull;
  }
  return power_fit(line, student_95(INFINITY) * std::sqrt(variance), *range);
}

std::vector<ChanceBand> breaks_by_chance(const Grid& grid, const Field& density, const Field& trees) {
  const Field distorted = grid.geometry().is_distorted() ? multiply_by_distortion(grid, density) : Field();
  const Field& in_plane = grid.geometry().is_distorted() ? distorted : density;
  constexpr int count = 32;
  const int dimension = grid.dimension();
  const auto sites = static_cast<double>(grid.measure()->global_size());
  const auto& areas = grid.geometry().row_areas;
  const Interval area = areas.empty() ? Interval{grid.geometry().volume(0), grid.geometry().volume(0)}
                                      : Interval{std::ranges::min(areas), std::ranges::max(areas)};
  const Interval extreme = extremes(in_plane);
  const double safest =
      std::pow(theory::stand_size(dimension, 1) / sites, 1 / theory::mass_exponent(dimension));
  // The bits of a number follow its logarithm closely enough for the edges of bands.
  const auto bits = [](double chance) { return static_cast<double>(std::bit_cast<std::int64_t>(chance)); };
  const double low = bits(std::max(extreme.low * area.low, safest)),
               per_bit = count / std::max(bits(extreme.high * area.high) - low, 0x1p32) / (1 + 1e-6);

  struct Sums : Tally {
    double trees = 0;
  };
  std::vector<Sums> sums(count);
  for (const CellRun& run : grid.runs()) {
    const double volume = grid.geometry().volume(run.j);
    for (std::size_t site = run.first_site; site < run.first_site + run.i.size(); ++site) {
      const double chance = in_plane[site] * volume, band = (bits(chance) - low) * per_bit;
      if (band < 0) continue;
      sums[static_cast<int>(band)] += {1, chance};
      sums[static_cast<int>(band)].trees += trees[site];
    }
  }
  sum_over_ranks(grid.comm(), sums);

  std::vector<ChanceBand> bands;
  for (const Sums& band : sums) {
    if (band.size == 0) continue;
    const double chance = band.chance / band.size;
    bands.push_back({chance, band.size, 1 - band.trees / band.size,
                     std::min(theory::break_density(dimension, chance), 1.0),
                     band.size / theory::stand_size(dimension, chance)});
  }
  return bands;
}

std::optional<PowerFit> fit_break_density(const std::vector<ChanceBand>& bands) {
  std::vector<LineFit::Point> samples;
  for (const ChanceBand& band : bands) {
    if (band.theory_stands >= 0.5 && band.break_density > 0)
      samples.push_back({std::log(band.chance), std::log(band.break_density), band.theory_stands});
  }
  if (samples.size() < 4 || samples.back().x - samples.front().x < std::numbers::ln2) return std::nullopt;
  const LineFit line(samples);
  return power_fit(line, line.margin, {std::exp(samples.front().x), std::exp(samples.back().x)});
}

}  // namespace equipart
