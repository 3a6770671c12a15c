#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> evolve_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "evolve.kind", .type = choice, .help = "The dynamics.", .fallback = "gradient", 
     .choices = {"gradient", "hamiltonian", "least-cost"}},
    {.name = "evolve.times", .type = numbers, .help = "When to write the state, ascending. The last is the end.", .unit = "time"},
    {.name = "evolve.initial", .type = profile,
     .help = "S at t = 0, which must meet the constraints. If absent: uniform, or a feasible state near it.", .unit = "S"},
    {.name = "evolve.momentum", .type = profile,
     .help = "For hamiltonian: the momentum at t = 0, which must keep the budgets. If absent: rest, or as near it as a velocity allows."},
    {.name = "evolve.friction", .type = profile, .help = "The friction k. It may be 0 for hamiltonian, and has no part in least-cost.",
     .fallback = "1"},
    {.name = "evolve.alpha", .type = number,
     .help = "Moving S at the rate v costs abs(v)^alpha / alpha. From 1 to 2; hamiltonian with 1 is the static optimum at each time.",
     .fallback = "2"},
    {.name = "evolve.velocity", .type = formulas,
     .help = "The velocity of moving coordinates: for each axis a formula in x, y, z and t. It must run along the walls.",
     .unit = "length / time"},
    {.name = "evolve.multipliers", .type = choice,
     .help = "Those that hold the budgets at all times, or those of the static optimum, which hold them only at the end.",
     .fallback = "conserving", .choices = {"conserving", "equilibrium"}},
    {.name = "evolve.steps", .type = integer,
     .help = "For least-cost: the number of equal steps. If absent, they are graded to meet the tolerance."},
    {.name = "evolve.steady", .type = boolean, .help = "Whether to stop early, once the state is steady to the tolerance.",
     .fallback = "false"},
    {.name = "evolve.tolerance", .type = number, .help = "The relative error of the time integration.", .fallback = "1e-5"},
    {.name = "evolve.events", .type = path,
     .help = "A table of events with times, whose columns [density] names. Then p is updated as each arrives, and [density] is the prior's shape."},
    {.name = "evolve.prior_weight", .type = number,
     .help = "With evolve.events: how many events the prior is worth. If absent: one for each cell.", .unit = "events"},
    {.name = "evolve.truth", .type = profile,
     .help = "With evolve.events: the density that they come from, if it is known. It adds the expected regret.", .dataset = "density"},
  };
  // clang-format on
}

}  // namespace equipart
