#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> bayes_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "bayes.prior", .type = profile, .help = "For dirichlet: the density that is expected before any event. Uniform if absent.",
     .dataset = "density", .rival = "bayes.prior_counts"},
    {.name = "bayes.prior_weight", .type = number,
     .help = "How many events the prior is worth. If absent: one for each cell, or the sum of bayes.prior_counts.", .unit = "events"},
    {.name = "bayes.prior_counts", .type = numbers, .help = "The prior as a count for each category, or each cell of a 1D grid.",
     .unit = "events", .rival = "bayes.prior"},
    {.name = "bayes.category_column", .type = text,
     .help = "For dirichlet: the column that names each event's category. The categories then take the place of [grid]."},
    {.name = "bayes.categories", .type = names, .help = "The categories, in order. If absent: those in that column, sorted."},
    {.name = "bayes.formula", .type = formula, .help = "For particles: the density, as a formula in x, y, z, t and the parameters."},
    {.name = "bayes.parameters", .type = formulas,
     .help = "Each as NAME ~ PRIOR, with normal(mean, sd), uniform(low, high), lognormal(mean of log, sd of log) or exponential(mean)."},
    {.name = "bayes.drift", .type = formulas,
     .help = "For each parameter that is not fixed, its step before each time with events: NAME = FORMULA in the parameters, t, dt and "
             "noise, which is standard normal.", .fallback = "[]"},
    {.name = "bayes.normalised", .type = boolean,
     .help = "Whether the formula integrates to 1 as it is. If not, it is scaled over the grid for each particle.", .fallback = "false"},
    {.name = "bayes.particles", .type = integer, .help = "The number of particles.", .fallback = "2000"},
    {.name = "bayes.ahead", .type = number,
     .help = "How long after the last event the density is predicted for. If absent: the mean gap between the events' times.", .unit = "time"},
  };
  // clang-format on
}

}  // namespace equipart
