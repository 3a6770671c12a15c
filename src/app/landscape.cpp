#include "app/landscape.hpp"

#include <cmath>

#include "app/date_keys.hpp"
#include "app/event_density.hpp"
#include "app/grid_inputs.hpp"
#include "app/problem.hpp"
#include "equipart/numerics/calculus.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

using Numbers = std::vector<double>;

Formula read_timed_formula(const Deck& deck, std::string_view key, std::vector<std::string> variables) {
  const auto text = deck.get<std::string>(key);
  variables.push_back(time_name);
  return deck.about(key, [&] { return Formula::parse(text, variables); });
}

Formula read_density_formula(const Deck& deck, int dimension) {
  if (!deck.gives("density.formula"))
    throw InputError("no density is given; set density.formula, density.file or density.points");
  return read_timed_formula(deck, "density.formula", axis_names(dimension));
}

Landscape landscape_of_formula(const Comm& comm, const Deck& deck, FootprintOf footprint, double duration) {
  const auto [geometry, changes, placed] = read_outline(comm, deck, duration);
  const Formula formula = read_density_formula(deck, geometry.dimension);
  Landscape landscape{make_grid(comm, deck, geometry, "", footprint(deck, geometry.dimension, changes))};
  landscape.density = sample(landscape.grid.measure(), substitute(formula, time_name, read_start_time(deck)));
  landscape.given_total = deck.about("density.formula", [&] { return normalize(landscape.density); });
  if (changes) landscape.changing_density = ChangingDensity::of_formula(formula, read_start_time(deck));
  return landscape;
}

void require_meaning(const Deck& deck, const std::filesystem::path& path, const RasterInfo& info) {
  if (info.has_palette && !deck.gives("density.band")) {
    throw InputError(
        "{}: its values are indices into a colour palette; set density.band=1 if the indices are the "
        "densities",
        path.string());
  }
  if (!info.geometry.has_equal_cells() && !deck.gives("density.kind")) {
    throw InputError(
        "{}: its cells differ in area, so say what the values are: density.kind=count for amounts in each "
        "cell, or density.kind=density for amounts in each unit of area",
        path.string());
  }
  if (info.nodata == 0.0 && !deck.gives("density.nodata")) {
    throw InputError(
        "{}: its NoData value is 0, so say what a 0 is: density.nodata=outside for cells that are not part "
        "of the region, or density.nodata=zero for empty ones",
        path.string());
  }
}

/// Turns the values of a file into densities on the grid.
struct DensityReading {
  bool nodata_is_zero, holds_counts;

  explicit DensityReading(const Deck& deck)
      : nodata_is_zero(deck.find<std::string>("density.nodata") == "zero"),
        holds_counts(deck.find<std::string>("density.kind") == "count") {}

  Grid region_of(const RasterWindow& window, const Grid& grid) const {
    return window.has_nodata() && !nodata_is_zero ? grid.masked(window.present) : grid;
  }

  Field density_of(RasterWindow window, const Grid& region) const {
    window.fill_nodata(nodata_is_zero ? 0 : NAN);
    Field density = region.to_field(std::move(window.values));
    if (holds_counts) require_density(density);  // so that an error shows the count
    to_density(density);
    return density;
  }

  void to_density(Field& values) const {
    for (std::size_t site = 0; holds_counts && site < values.size(); ++site)
      values[site] /= *values.measure().weights(site);
  }
};

/// Times are often stored in single precision.
double slack_of(const std::vector<double>& times) { return 1e-7 * (times.back() - times.front()); }

/// The times of a series, counted from density.time. They must cover the run.
std::vector<double> times_from_start(const Deck& deck, const std::string& subject, const RasterInfo& series,
                                     double duration) {
  std::vector<double> times = series.times;
  const double start =
      concerning(subject, [&] { return read_start_time(deck, series.time_units, series.calendar); });
  if (const double slack = slack_of(times);
      start < times.front() - slack || start + duration > times.back() + slack) {
    const bool is_date_in_years =
        deck.find<std::string>(start_time_key) && !series.time_units.contains(" since ");
    throw InputError(
        "{}: its times run from {:.10g} to {:.10g}{}{}, but the run needs {}; {}", subject, times.front(),
        times.back(), series.time_units.empty() ? "" : " ", series.time_units,
        duration > 0 ? fmt::format("{:.10g} to {:.10g}", start, start + duration)
                     : fmt::format("{:.10g}", start),
        is_date_in_years
            ? "a date counts in years, unless the times have units such as \"days since 2000-01-01\""
            : "density.time says where in them it starts");
  }
  for (double& time : times) time -= start;
  return times;
}

/// `landscape` comes with the grid before NoData is taken out.
void read_series(const Deck& deck, const std::filesystem::path& path,
                 const std::shared_ptr<const Raster>& raster, double duration, Landscape& landscape) {
  const std::vector<double> times = times_from_start(deck, path.string(), raster->info(), duration);
  const double slack = slack_of(times);
  const DensityReading reading(deck);
  const Grid whole = landscape.grid;
  const std::size_t first = std::ranges::lower_bound(times, -slack) - times.begin();
  const RasterWindow first_window = raster->read(whole.owned(), first);
  const Grid region = landscape.grid =
      concerning(path.string(), [&] { return reading.region_of(first_window, whole); });
  const auto read = [=](std::size_t entry) {
    RasterWindow window = raster->read(whole.owned(), entry);
    return concerning(fmt::format("{} at its time {:.10g}", path.string(), raster->info().times[entry]), [&] {
      if (reading.region_of(window, whole).measure()->global_size() != region.measure()->global_size())
        throw InputError(
            "NoData marks other cells than at the start; density.nodata=zero makes them empty cells");
      Field density = reading.density_of(std::move(window), region);
      require_density(density);
      return density;
    });
  };
  const ChangingDensity series = ChangingDensity::of_series(times, read);
  landscape.density = Field(region.measure());
  landscape.given_total = series.fill(0, landscape.density);
  if (duration > 0) landscape.changing_density = series;
}

std::shared_ptr<const Raster> open_density(const Comm& comm, const Deck& deck,
                                           const std::filesystem::path& path) {
  RasterOptions options = matrix_options(deck);
  options.dataset = deck.find<std::string>("density.dataset");
  options.band = deck.find_int("density.band");
  return deck.about("density.file", [&] { return std::make_shared<const Raster>(comm, path, options); });
}

Landscape landscape_of_file(const Comm& comm, const Deck& deck, const std::filesystem::path& path,
                            FootprintOf footprint, double duration) {
  const auto raster = open_density(comm, deck, path);
  const RasterInfo& info = raster->info();
  const Geometry geometry = read_geometry(deck, &info);
  require_meaning(deck, path, info);
  const bool is_series = info.times.size() > 1;
  Landscape landscape{
      make_grid(comm, deck, geometry, info.crs, footprint(deck, geometry.dimension, is_series)),
      info.georeferenced, info.crs};
  if (is_series) {
    read_series(deck, path, raster, duration, landscape);
    return landscape;
  }

  RasterWindow window = raster->read(landscape.grid.owned());
  concerning(path.string(), [&] {
    const DensityReading reading(deck);
    landscape.grid = reading.region_of(window, landscape.grid);
    landscape.density = reading.density_of(std::move(window), landscape.grid);
    landscape.given_total = normalize(landscape.density);
  });
  return landscape;
}

}  // namespace

Landscape landscape_of_events(const Comm& comm, const Deck& deck, const EventTable& table,
                              FootprintOf footprint, double duration) {
  if (deck.get<std::string>("estimate.method") != "kernel")
    throw InputError("{} is for the command estimate; give its result.h5 as density.file",
                     deck.describe("estimate.method"));
  const EventDensity events(comm, deck, table);
  const bool is_series = events.options().times.size() > 1;
  const auto times = is_series ? times_from_start(deck, deck.describe("estimate.times"),
                                                  {.times = events.options().times}, duration)
                               : Numbers{};
  Landscape landscape = events.blank_landscape(comm, footprint(deck, events.geometry().dimension, is_series));
  KernelEstimate& estimate = landscape.estimate.emplace(events.estimate_on(landscape.grid));
  const auto densities = std::make_shared<std::vector<Field>>(std::exchange(estimate.densities, {}));
  landscape.given_total = estimate.counts.weight_inside;
  landscape.density = densities->front().clone();
  normalize(landscape.density);
  if (!is_series) return landscape;
  const ChangingDensity series = ChangingDensity::of_series(
      times, [densities](std::size_t entry) { return (*densities)[entry].clone(); });
  series.fill(0, landscape.density);
  if (duration > 0) landscape.changing_density = series;
  return landscape;
}

Outline read_outline(const Comm& comm, const Deck& deck, double duration) {
  if (deck.gives("density.points")) {
    const EventDensity events(comm, deck, {comm, deck, "density.points"});
    return {events.geometry(), events.options().times.size() > 1 && duration > 0, !events.crs().empty()};
  }
  if (const auto path = deck.find<std::filesystem::path>("density.file")) {
    const auto raster = open_density(comm, deck, *path);
    require_meaning(deck, *path, raster->info());
    return {read_geometry(deck, &raster->info()), raster->info().times.size() > 1 && duration > 0,
            raster->info().georeferenced};
  }
  const bool changes = read_density_formula(deck, 3).uses(time_name) && duration > 0;
  return {read_geometry(deck, nullptr), changes};
}

Formula read_formula_at_start(const Deck& deck, std::string_view key, std::vector<std::string> variables) {
  return substitute(read_timed_formula(deck, key, std::move(variables)), time_name, read_start_time(deck));
}

void to_unit_area(const Deck& deck, Field& values) { DensityReading(deck).to_density(values); }

Field read_other_density(const Deck& deck, std::string_view key, const Grid& grid) {
  Field density = read_field(deck, key, grid, 0.0);
  if (deck.find<std::filesystem::path>(key)) to_unit_area(deck, density);
  deck.about(key, [&] { normalize(density); });
  return density;
}

Landscape read_landscape(const Comm& comm, const Deck& deck, FootprintOf footprint, double duration) {
  if (deck.gives("density.points"))
    return landscape_of_events(comm, deck, {comm, deck, "density.points"}, footprint, duration);
  if (const auto path = deck.find<std::filesystem::path>("density.file"))
    return landscape_of_file(comm, deck, *path, footprint, duration);
  return landscape_of_formula(comm, deck, footprint, duration);
}

}  // namespace equipart
