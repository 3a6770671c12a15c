#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> estimate_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "estimate.method", .type = choice, .help = "For estimate: kernels; a Dirichlet prior over cells or categories; or a particle filter for a formula's parameters.",
     .fallback = "kernel", .choices = {"kernel", "dirichlet", "particles"}},
    {.name = "estimate.kernel", .type = choice, .help = "Its shape along each axis.", .fallback = "gaussian",
     .choices = {"gaussian", "epanechnikov", "biweight", "triangular", "uniform"}},
    {.name = "estimate.bandwidth", .type = numbers,
     .help = "The kernel's standard deviation: one for all axes, or one for each. On longitude and latitude, a single one is in degrees of latitude, and round on the ground. 0 gives a histogram. If absent, it is chosen from the events.", .unit = "length"},
    {.name = "estimate.edges", .type = choice, .help = "Whether kernels keep their mass at the edges of the box and the mask, or lose what lies past them.",
     .fallback = "keep", .choices = {"keep", "leak"}},
    {.name = "estimate.times", .type = numbers, .help = "When to estimate the density of events with times, ascending. If absent, all times count alike.", .unit = "time"},
    {.name = "estimate.time_bandwidth", .type = number, .help = "The kernel's standard deviation in time. If absent, it is chosen from the events.", .unit = "time"},
    {.name = "estimate.at", .type = path, .help = "For estimate: a table of points, with the columns of the events, at which exact values are wanted."},
  };
  // clang-format on
}

}  // namespace equipart
