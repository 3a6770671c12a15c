#include <fmt/ranges.h>

#include "app/bayes_estimates.hpp"
#include "app/event_density.hpp"
#include "app/grid_inputs.hpp"
#include "commands.hpp"
#include "equipart/io/table.hpp"

namespace equipart {
namespace {

constexpr Footprint kernel_footprint{.memory = 40, .result = 8}, walled_footprint{.memory = 300, .result = 8};

void add_densities(Results& results, const std::vector<Field>& densities, const std::vector<double>& times,
                   const std::vector<double>& time_densities) {
  if (times.empty()) return results.add(quantities::density, results.cells(densities[0]));
  Quantity conditional{
      .name = "density", .description = "Density of events q(x | t)", .in_time = true, .has_gaps = true};
  for (std::size_t n = 0; n < times.size(); ++n) {
    Block<double> cells = results.cells(densities[n]);
    results.append_time(times[n]);
    results.store(conditional, cells);
    for (double& value : std::span(cells.data(), cells.box().count())) value *= time_densities[n];
    results.store(
        {.name = "joint", .description = "Density of events q(x, t)", .in_time = true, .has_gaps = true},
        cells);
  }
  conditional.description += fmt::format(" at t = {:g}", times.back());
  results.show(conditional, results.cells(densities.back()));
}

Events read_points(Run& run, const EventDensity& events) {
  const Deck& deck = run.deck();
  if (gives_mask(deck) && events.options().keeps_mass)
    throw InputError("{}: within a mask, exact values need estimate.edges=leak",
                     deck.describe("estimate.at"));
  Events points;
  run.comm().agree([&] {
    TableReader table(deck.get<std::filesystem::path>("estimate.at"));
    const auto columns =
        find_coordinates(table, deck.find<std::vector<std::string>>("density.columns")).columns;
    if (std::ssize(columns) != events.geometry().dimension)
      throw InputError("{} must have as many coordinates as the events", deck.describe("estimate.at"));
    const bool has_times = events.options().time_bandwidth > 0;
    const auto time = has_times ? time_column(deck, table) : std::nullopt;
    if (has_times && !time)
      throw InputError("{} must have a column of times, as the events do", deck.describe("estimate.at"));
    while (table.next()) {
      for (std::size_t axis = 0; axis < columns.size(); ++axis)
        points.places[axis].push_back(table.finite_number(columns[axis]));
      if (time) points.times.push_back(table.time(*time));
    }
    if (events.events().is_lon_lat) {
      for (double& longitude : points.places[0])
        longitude = wrap_longitude(longitude, get_west_longitude(events.geometry()));
    }
  });
  return points;
}

std::string table_of(const Events& points, int dimension, const ExactValues& values) {
  std::string text = fmt::format("{},{}\n", fmt::join(axis_names(dimension), ","),
                                 points.times.empty() ? "density" : "t,joint,conditional");
  for (std::size_t n = 0; n < points.size(); ++n) {
    for (int axis = 0; axis < dimension; ++axis) text += fmt::format("{},", points.places[axis][n]);
    text += points.times.empty()
                ? fmt::format("{}\n", values.joint[n])
                : fmt::format("{},{},{}\n", points.times[n], values.joint[n], values.conditional[n]);
  }
  return text;
}

ExitCode run_estimate(Run& run) {
  const Deck& deck = run.deck();
  if (deck.get<std::string>("estimate.method") != "kernel") return estimate_by_updating(run);
  Results results(run);
  const EventDensity events =
      run.timed(Phase::read, [&] { return EventDensity(run.comm(), deck, {run, "density.points"}); });
  Landscape land = run.timed(Phase::read, [&] {
    return events.blank_landscape(run.comm(), gives_mask(deck) ? walled_footprint : kernel_footprint);
  });
  const Events points =
      deck.gives("estimate.at") ? run.timed(Phase::read, [&] { return read_points(run, events); }) : Events{};

  KernelEstimate& estimate =
      land.estimate.emplace(run.timed(Phase::solve, [&] { return events.estimate_on(land.grid); }));
  KernelOptions options = events.options();
  options.bandwidths = estimate.bandwidths;
  if (deck.gives("estimate.at")) {
    const ExactValues values = run.timed(Phase::solve, [&] {
      return deck.about("estimate.at", [&] {
        return sum_kernels(run.comm(), events.geometry(), events.events().source, points, options);
      });
    });
    results.write_text("values.csv", table_of(points, land.grid.dimension(), values));
  }

  run.timed(Phase::write, [&] {
    land.density = Field(land.grid.measure());
    land.given_total = estimate.counts.weight_inside;
    results.begin(land);
    if (options.time_bandwidth > 0) results.summary().add("time_bandwidth", options.time_bandwidth);
    add_densities(results, estimate.densities, options.times, estimate.time_densities);
  });
  return results.commit({});
}

}  // namespace

Command estimate_command() {
  return {"estimate",
          "a density from events",
          {"grid", "density", "estimate", "bayes", "output", "checkpoint", "random", "sweep"},
          {"density.png", "density.tif", "values.csv", "posterior.csv", "posterior.png", "history.csv",
           "history.png"},
          run_estimate,
          estimate_estimation_resources};
}

}  // namespace equipart
