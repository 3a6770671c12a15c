#include "app/particle_estimate.hpp"

#include <cmath>

#include "app/bayes_estimates.hpp"
#include "app/event_density.hpp"
#include "equipart/estimation/particle_filter.hpp"
#include "equipart/io/table.hpp"

namespace equipart {
namespace {

using Names = std::vector<std::string>;

constexpr Footprint particle_footprint{.memory = 24, .result = 8};

ParticleModel read_particle_model(const Deck& deck, int dimension) {
  ParticleModel model{.is_normalised = deck.get<bool>("bayes.normalised")};
  for (const std::string& text : deck.get<Names>("bayes.parameters"))
    deck.about("bayes.parameters", [&] { model.add_parameter(text); });
  for (const std::string& text : deck.get<Names>("bayes.drift"))
    deck.about("bayes.drift", [&] { model.add_drift(text); });
  const auto formula = deck.get<std::string>("bayes.formula");
  deck.about("bayes.formula", [&] { model.set_density(formula, dimension); });
  return model;
}

/// The distribution of one parameter.
class Marginal {
 public:
  Marginal(const std::vector<double>& values, const std::vector<double>& weights) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (weights[i] > 0 && std::isfinite(values[i])) steps_.push_back({values[i], weights[i]});
    }
    std::ranges::sort(steps_, {}, &Step::value);
    for (std::size_t i = 1; i < steps_.size(); ++i) steps_[i].chance_up_to += steps_[i - 1].chance_up_to;
  }

  double quantile(double chance) const {
    const auto step = std::ranges::lower_bound(steps_, chance, {}, &Step::chance_up_to);
    return step != steps_.end() ? step->value : NAN;
  }

  Curve histogram() const {
    constexpr int bins = 30;
    const double low = quantile(0.001), least_span = 1e-9 * (low == 0 ? 1 : std::abs(low));
    const double width = std::max(quantile(0.999) - low, least_span) / bins;
    Curve curve;
    for (int bin = 0; bin < bins; ++bin) {
      const double left = low + bin * width,
                   height = (chance_below(left + width) - chance_below(left)) / width;
      curve.x.insert(curve.x.end(), {left, left + width});
      curve.y.insert(curve.y.end(), 2, height);
    }
    return curve;
  }

 private:
  struct Step {
    double value, chance_up_to;
  };

  double chance_below(double value) const {
    const auto step = std::ranges::lower_bound(steps_, value, {}, &Step::value);
    return step == steps_.begin() ? 0 : std::prev(step)->chance_up_to;
  }

  std::vector<Step> steps_;
};

void add_posterior(Results& results, ParticleFilter& filter, const Names& names) {
  const ParticleFilter::Sample sample = filter.sample();
  std::string table = "parameter,mean,sd,q05,median,q95\n";
  std::vector<double> means, deviations;
  std::vector<Chart> charts;
  for (std::size_t j = 0; j < names.size(); ++j) {
    const Marginal marginal(sample.values[j], sample.weights);
    means.push_back(filter.history().means[j].back());
    deviations.push_back(filter.history().deviations[j].back());
    table += fmt::format("{},{},{},{},{},{}\n", csv_cell(names[j]), means[j], deviations[j],
                         marginal.quantile(0.05), marginal.quantile(0.5), marginal.quantile(0.95));
    const Curve bars = marginal.histogram();
    charts.push_back({.labels = {.title = "Posterior of " + names[j], .x = names[j], .y = "density"},
                      .curves = {bars},
                      .y_scale = Scale{{0, 1.05 * std::ranges::max(bars.y)}}});
  }
  results.write_text("posterior.csv", table);
  if (results.wants_plots()) results.plot("posterior", charts);
  results.summary().add("parameters", names);
  results.summary().add("posterior_mean", means);
  results.summary().add("posterior_sd", deviations);
}

void add_history(Results& results, const ParticleHistory& history, const Names& names) {
  std::string table = "time,events,log_evidence,effective_size";
  std::vector<Chart> charts;
  for (std::size_t j = 0; j < names.size(); ++j) {
    table += fmt::format(",{},{}", csv_cell(names[j] + "_mean"), csv_cell(names[j] + "_sd"));
    charts.push_back(
        {{.title = "Posterior mean and standard deviation of " + names[j], .x = "time", .y = names[j]},
         {{.x = history.times, .y = history.means[j], .error = history.deviations[j]}}});
  }
  for (std::size_t row = 0; row < history.times.size(); ++row) {
    table += fmt::format("\n{},{},{},{}", history.times[row], history.events[row], history.log_evidence[row],
                         history.effective_size[row]);
    for (std::size_t j = 0; j < names.size(); ++j)
      table += fmt::format(",{},{}", history.means[j][row], history.deviations[j][row]);
  }
  charts.push_back({{.title = "Effective number of particles", .x = "time", .y = "particles"},
                    {{.x = history.times, .y = history.effective_size}}});
  results.write_text("history.csv", table + '\n');
  if (results.wants_plots()) results.plot("history", charts);
}

}  // namespace

ExitCode estimate_by_particles(Run& run) {
  const Deck& deck = run.deck();
  Results results(run);
  const EventTable table = run.timed(Phase::read, [&] { return EventTable(run, "density.points"); });
  Landscape land = run.timed(Phase::read, [&] {
    return EventDensity(run.comm(), deck, table).blank_landscape(run.comm(), particle_footprint);
  });
  const ParticleModel model = read_particle_model(deck, land.grid.dimension());
  const auto ahead = deck.find<double>("bayes.ahead");
  if (ahead && !(*ahead >= 0 && std::isfinite(*ahead)))
    throw InputError("{} must be finite and not negative", deck.describe("bayes.ahead"));
  const ParticleOptions options{
      static_cast<std::int64_t>(std::clamp(deck.get<double>("bayes.particles"), 0.0, 1e18)),
      static_cast<std::uint64_t>(deck.seed())};
  ParticleFilter filter = run.timed(Phase::solve, [&] {
    return concerning("bayes", [&] { return ParticleFilter(land.grid, model, table.source, options); });
  });
  require_events_inside(deck, "density.points", filter.count());

  concerning("bayes", [&] { results.loop().run("filter", &land.grid, filter); });
  const ParticleHistory& history = filter.history();
  if (history.times.empty())
    throw InputError("{}: its events inside the grid all have the weight 0", deck.describe("density.points"));
  land.density = run.timed(Phase::solve, [&] { return filter.predictive(ahead); });
  land.given_total = deck.about("bayes.formula", [&] { return normalize(land.density); });

  run.timed(Phase::write, [&] {
    results.begin(land);
    results.add(quantities::density, results.cells(land.density));
    add_posterior(results, filter, model.names());
    add_history(results, history, model.names());
  });
  Summary& summary = results.summary();
  report_events(run, "density.points", filter.count(), summary);
  summary.add("log_evidence", history.log_evidence.back());
  summary.add("least_effective_size", std::ranges::min(history.effective_size));
  summary.add("resamplings", filter.resamplings());
  return results.commit(filter.report());
}

}  // namespace equipart
