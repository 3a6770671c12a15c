#include "app/evolve_options.hpp"

#include <cmath>

#include "app/problem.hpp"
#include "numerics/times.hpp"

namespace equipart {
namespace {

Dynamics read_kind(const Deck& deck) {
  const auto kind = deck.get<std::string>("evolve.kind");
  if (kind == "gradient") return Dynamics::gradient;
  return kind == "hamiltonian" ? Dynamics::hamiltonian : Dynamics::least_cost;
}

}  // namespace

std::vector<double> read_times(const Deck& deck) {
  auto times = deck.get<std::vector<double>>("evolve.times");
  if (times.empty() || !is_schedule(times)) {
    throw InputError("{} must be finite times that ascend from 0 or later", deck.describe("evolve.times"));
  }
  return times;
}

EvolveOptions read_evolve_options(const Deck& deck, const Landscape& land, double horizon) {
  const Grid& grid = land.grid;
  EvolveOptions options{.kind = read_kind(deck),
                        .friction = read_profile(deck, "evolve.friction", grid),
                        .alpha = deck.get<double>("evolve.alpha"),
                        .changing_density = land.changing_density,
                        .fixed_multipliers = deck.get<std::string>("evolve.multipliers") == "equilibrium",
                        .stop_when_steady = deck.get<bool>("evolve.steady"),
                        .horizon = horizon,
                        .tolerance = deck.get<double>("evolve.tolerance"),
                        .optimum = {.gap = deck.get<double>("model.gap")}};
  if (deck.gives("evolve.initial")) options.initial = read_field(deck, "evolve.initial", grid);
  if (deck.gives("evolve.momentum")) options.momentum = read_field(deck, "evolve.momentum", grid);
  options.steps = deck.find_int("evolve.steps");
  if (const auto texts = deck.find<std::vector<std::string>>("evolve.velocity"); texts && !texts->empty()) {
    options.motion = Motion{grid, {}};
    if (deck.gives("grid.mask")) options.motion->mask = read_formula(deck, "grid.mask", grid.dimension());
    for (const std::string& text : *texts)
      options.motion->velocity.push_back(
          deck.about("evolve.velocity", [&] { return parse_timed_formula(text, grid.dimension()); }));
  }
  return options;
}

}  // namespace equipart
