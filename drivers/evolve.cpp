#include "app/evolve_options.hpp"
#include "app/recorded_evolution.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

Footprint estimate_evolve_footprint(const Deck& deck, int dimension, bool given_density_changes) {
  const bool is_online = deck.gives("evolve.events"), density_changes = given_density_changes || is_online;
  const auto kind = deck.get<std::string>("evolve.kind");
  const double levels = kind == "least-cost" ? deck.find<double>("evolve.steps").value_or(0) : 0;
  const double fields = (kind == "hamiltonian" ? 2 : 1) + (density_changes ? 1 : 0);
  const double snapshots = fields * static_cast<double>(read_times(deck).size());
  const double motion = deck.gives("evolve.velocity") ? 32 + 8 * dimension : 0;
  const double own = kind == "gradient" ? (motion > 0 ? 136 : 152) : 88;
  return {.memory = own + motion + (density_changes ? 48 : 0) + (is_online ? 56 : 0),
          .later_memory = 8 * levels * (density_changes ? 2 : 1),
          .result = 8 * (snapshots + (density_changes ? 0 : 1)),
          .checkpoint = 8 * (snapshots + (motion > 0 ? 3 : 2) + levels)};
}

ResourceEstimate estimate_evolve_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  ResourceEstimate estimate =
      estimate_density_resources(run, rank_count, estimate_evolve_footprint, read_times(deck).back());
  if (deck.get<std::string>("evolve.kind") == "least-cost" && !deck.gives("evolve.steps"))
    estimate.remarks =
        "# each step of the least-cost path adds 8 bytes a cell to the memory and to a checkpoint, or 16 if "
        "the density changes\n";
  return estimate;
}

ExitCode run_evolve(Run& run) {
  const Deck& deck = run.deck();
  const std::vector<double> times = read_times(deck);
  const double end = times.back();
  Results results(run);
  Landscape land = run.timed(
      Phase::read, [&] { return read_landscape(run.comm(), deck, estimate_evolve_footprint, end); });
  const Model model = run.timed(Phase::read, [&] { return read_model(deck, land.grid); });
  const auto online = run.timed(Phase::read, [&] { return OnlineRun::take_over(run, land, model); });
  EvolveOptions options = run.timed(Phase::read, [&] { return read_evolve_options(deck, land, end); });
  if (online) options.before_jump = std::bind_front(&Regret::charge, &online->regret());
  Frames frames(deck, land.grid, end);
  Evolution evolution = run.timed(Phase::solve, [&] {
    return concerning("evolve", [&] { return Evolution(land.density, model, std::move(options)); });
  });
  run.timed(Phase::write, [&] { results.begin(land); });

  RecordedEvolution recorded(run, land, model, evolution, times, frames, results, online.get());
  results.loop().run("evolve", &land.grid, recorded, deck.get<bool>("checkpoint.at_end"));

  recorded.finish();
  return results.commit(evolution.report());
}

}  // namespace

Command evolve_command() {
  return {"evolve",
          "how the resource moves: gradient flow, damped Hamiltonian field or least total cost",
          {"grid", "density", "model", "evolve", "output", "checkpoint", "random", "sweep"},
          {"density.png", "density.tif", "resource.png", "resource.tif", "momentum.png", "momentum.tif",
           "history.csv", "history.png"},
          run_evolve,
          estimate_evolve_resources};
}

}  // namespace equipart
