#include "app/online_run.hpp"

#include <cmath>

#include "app/bayes_estimates.hpp"
#include "app/date_keys.hpp"
#include "app/event_table.hpp"

namespace equipart {
namespace {

constexpr std::string_view events_key = "evolve.events";

EventStream read_stream(Run& run, const Grid& grid) {
  EventTable table(run, events_key);
  table.project_onto(run.comm(), grid.geometry());
  if (table.dimension != grid.dimension()) {
    throw InputError("{}: its events have {} coordinates, but the grid has {}; density.columns names them",
                     run.deck().describe(events_key), table.dimension, grid.dimension());
  }
  require_times(table.has_times, run.deck().describe(events_key));
  return {grid, table.source, read_start_time(run.deck())};
}

Dirichlet read_prior(const Deck& deck, const Field& shape) {
  const auto weight = deck.find<double>("evolve.prior_weight");
  if (!weight) return {shape, static_cast<double>(shape.measure().global_size())};
  return deck.about("evolve.prior_weight", [&] { return Dirichlet(shape, *weight); });
}

}  // namespace

std::unique_ptr<OnlineRun> OnlineRun::take_over(Run& run, Landscape& land, const Model& model) {
  const Deck& deck = run.deck();
  if (!deck.gives(events_key)) {
    for (const char* key : {"evolve.prior_weight", "evolve.truth"}) {
      if (deck.gives(key)) throw InputError("{} needs {}", deck.describe(key), events_key);
    }
    return nullptr;
  }
  if (land.changing_density)
    throw InputError("{}: [density] is then the prior, and must not change in time",
                     deck.describe(events_key));
  return std::make_unique<OnlineRun>(run, land, model);
}

OnlineRun::OnlineRun(Run& run, Landscape& land, const Model& model)
    : run_(run),
      model_(model),
      options_{.gap = run.deck().get<double>("model.gap")},
      stream_(read_stream(run, land.grid)),
      regret_(land.grid, stream_, model, options_) {
  const Deck& deck = run.deck();
  land.changing_density = stream_.predictive(read_prior(deck, land.density));
  land.changing_density->fill(0, land.density);
  if (!deck.gives("evolve.truth")) return;
  truth_ = read_other_density(deck, "evolve.truth", land.grid);
  deck.about("evolve.truth", [&] {
    Allocation best = allocate(*truth_, model, options_);
    if (!best.report.converged()) throw InputError("its optimum is needed, but {}", best.report.shortfall);
    least_expected_loss_ = best.appraisal.cost;
    ideal_ = std::move(best.resource);
  });
}

double OnlineRun::expected_regret(const Field& resource) const {
  return expected_cost(*truth_, model_, resource) - least_expected_loss_;
}

std::vector<Gauge> OnlineRun::gauges() const {
  std::vector<Gauge> all{
      {"events", "", [this](const Field&) { return static_cast<double>(regret_.events()); }},
      {"event_loss", "", [this](const Field&) { return regret_.loss(); }},
      {"regret", "Regret so far, against the best fixed resource in hindsight",
       [this](const Field&) { return regret_.value(); }}};
  if (truth_) {
    all.push_back({"expected_regret", "Expected regret at the next event, under the true density",
                   [this](const Field& resource) { return expected_regret(resource); }});
  }
  return all;
}

void OnlineRun::keep(Archive& archive, double now) {
  run_.deck().about(events_key, [&] { stream_.keep(archive, now); });
  regret_.keep(archive);
}

void OnlineRun::summarise(Results& results, const Evolution& evolution) const {
  Summary& summary = results.summary();
  const EventCount all = stream_.count(INFINITY);
  const std::int64_t before = stream_.count(0).inside, later = all.inside - before - regret_.events();
  report_events(run_, events_key, all, summary);
  summary.add("events_before", before);
  summary.add("events_later", later);
  if (regret_.events() == 0 && all.inside > 0)
    run_.notice(fmt::format("{}: no event arrived during the run, which starts at density.time", events_key));
  summary.add("event_loss", regret_.loss());
  if (!std::isnan(regret_.value())) summary.add("regret", regret_.value());
  if (!truth_) return;
  summary.add("expected_regret", expected_regret(evolution.resource()));
  results.set_aim(quantities::density, *truth_);
  results.set_aim(quantities::resource, *ideal_);
}

}  // namespace equipart
