#include "app/dirichlet_estimate.hpp"

#include "app/bayes_estimates.hpp"
#include "app/dirichlet_categories.hpp"
#include "app/event_density.hpp"
#include "equipart/estimation/dirichlet.hpp"
#include "equipart/io/table.hpp"

namespace equipart {
namespace {

constexpr Footprint dirichlet_footprint{.memory = 48, .result = 24};

Field listed_counts(const Deck& deck, const Grid& grid) {
  const auto counts = deck.get<std::vector<double>>("bayes.prior_counts");
  if (grid.dimension() != 1 || std::ssize(counts) != grid.geometry().cells[0]) {
    throw InputError(
        "it has {} entries, but needs one for each category or cell of a 1D grid, and there are {}",
        counts.size(), grid.geometry().describe());
  }
  Block<double> own(grid.owned());
  std::copy_n(counts.begin() + grid.owned()[0].begin, grid.owned()[0].size(), own.data());
  return grid.to_field(std::move(own));
}

Dirichlet read_prior(const Deck& deck, const Grid& grid) {
  auto weight = static_cast<double>(grid.measure()->global_size());
  Field shape(grid.measure(), 1 / grid.measure()->total());
  if (deck.gives("bayes.prior")) shape = read_other_density(deck, "bayes.prior", grid);
  if (deck.gives("bayes.prior_counts")) {
    deck.about("bayes.prior_counts", [&] {
      shape = listed_counts(deck, grid);
      weight = normalize(shape) / grid.geometry().plane_volume();
    });
  }
  if (!deck.gives("bayes.prior_weight")) return {shape, weight};
  return deck.about("bayes.prior_weight",
                    [&] { return Dirichlet(shape, deck.get<double>("bayes.prior_weight")); });
}

/// Of a 1D grid, on rank 0.
std::string posterior_table(const Dirichlet& belief, const Landscape& land, const Field& deviation,
                            const std::optional<Categories>& categories) {
  const Measure& measure = land.density.measure();
  const double width = land.grid.geometry().plane_volume();
  std::vector<std::array<double, 5>> rows(measure.size());
  for (std::size_t site = 0; site < rows.size(); ++site) {
    rows[site] = {measure.coordinate(0, site), belief.prior_counts()[site], belief.counts()[site],
                  land.density[site] * width, deviation[site] * width};
  }
  std::string text = fmt::format("{}x,prior_count,count,probability,sd\n", categories ? "category," : "");
  for (std::size_t category = 0; const auto& row : measure.comm().gather(rows)) {
    if (categories) text += csv_cell(categories->names[category++]) + ",";
    text += fmt::format("{},{},{},{},{}\n", row[0], row[1], row[2], row[3], row[4]);
  }
  return text;
}

}  // namespace

ExitCode estimate_by_dirichlet(Run& run) {
  const Deck& deck = run.deck();
  Results results(run);
  std::optional<Categories> categories;
  EventSource events;
  Landscape land = run.timed(Phase::read, [&] {
    if (deck.gives("bayes.category_column") || deck.gives("bayes.categories")) {
      events = source_of(categories.emplace(run).events);
      return Landscape{Grid(run.comm(), categories->geometry())};
    }
    const EventTable table(run, "density.points");
    events = table.source;
    return EventDensity(run.comm(), deck, table).blank_landscape(run.comm(), dirichlet_footprint);
  });
  const Grid& grid = land.grid;

  Dirichlet belief = run.timed(Phase::read, [&] { return read_prior(deck, grid); });

  const EventCount count = run.timed(Phase::solve, [&] { return belief.observe(grid, events); });
  require_events_inside(deck, "density.points", count);
  land.density = Field(grid.measure());
  land.given_total = run.timed(Phase::solve, [&] { return belief.predict(land.density); });

  run.timed(Phase::write, [&] {
    const Field deviation = belief.deviation();
    const Quantity spread{
        .name = "density_sd", .description = "Posterior standard deviation of p", .has_gaps = true};
    results.begin(land);
    results.add(quantities::density, results.cells(land.density));
    results.store(spread, results.cells(deviation));
    results.store({.name = "count", .description = "Weight of the events in the cell", .has_gaps = true},
                  results.cells(belief.counts()));
    if (results.wants_plots())
      results.plot("posterior", thumbnail(grid, results.cells(deviation)),
                   {.title = spread.description, .value = spread.name});
    if (grid.dimension() == 1)
      results.write_text("posterior.csv", posterior_table(belief, land, deviation, categories));
  });
  report_events(run, "density.points", count, results.summary());
  results.summary().add("log_evidence", belief.log_evidence());
  return results.commit({});
}

}  // namespace equipart
