#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> assessment_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "misspecify.truth", .type = profile,
     .help = "The density q that events really follow; [density] is what was assumed. A raster is read with the same [density] keys."},
    {.name = "misspecify.range", .type = numbers,
     .help = "The first and the last value of a parameter in the truth's formula. The summary and the fields are those of the last."},
    {.name = "misspecify.parameter", .type = text, .help = "The name of that parameter.", .fallback = "r"},
    {.name = "misspecify.count", .type = integer, .help = "How many evenly spaced values it takes, from 2 to 10000.", .fallback = "21"},
    {.name = "misspecify.tolerance", .type = number,
     .help = "The relative error of the costs where grid.lower has -inf or grid.upper has inf. Such a domain needs no grid.cells.",
     .fallback = "1e-6"},

    {.name = "infer.observed", .type = profile,
     .help = "The resource Y that was seen. A raster gives the grid unless density.file does, is read with the same [density] keys, "
             "and its NoData is outside.", .unit = "S", .dataset = "resource"},
    {.name = "infer.densities", .type = profiles,
     .help = "Candidate densities: formulas or rasters. [density], if it is given, comes before them."},
    {.name = "infer.losses", .type = formulas,
     .help = "Candidate losses, each under the budgets and bounds of [model]. The loss of [model], if it is given, comes before them. "
             "Without any, the loss is 1/S; without budgets, integral(S) = 1."},
    {.name = "infer.noise", .type = profile,
     .help = "The standard deviation of the noise in each cell of Y. If absent: one level, estimated from neighbouring cells.", .unit = "S"},
    {.name = "infer.significance", .type = number, .help = "The p-value under which a candidate does not fit, or does not tie with the best.",
     .fallback = "0.01"},
  };
  // clang-format on
}

}  // namespace equipart
