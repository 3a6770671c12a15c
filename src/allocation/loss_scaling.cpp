#include "allocation/loss_scaling.hpp"

#include <cmath>

#include "equipart/numerics/calculus.hpp"
#include "equipart/space/site_program.hpp"
#include "numerics/logarithms.hpp"

namespace equipart {
namespace {

/// Moves the factor into the exponent of each summand, and drops the summands that are free of S.
Formula scale_summands(const Formula& term, double log_factor) {
  if (!term.uses(resource_name)) return 0.0;
  if (term.op() == Op::add || term.op() == Op::subtract || term.op() == Op::negate) {
    std::vector<Formula> arguments = term.arguments();
    for (Formula& argument : arguments) argument = scale_summands(argument, log_factor);
    return Formula::apply(term.op(), arguments);
  }
  if (term.op() == Op::multiply || term.op() == Op::divide) {
    const Formula &a = term.arguments()[0], &b = term.arguments()[1];
    if (!b.uses(resource_name)) return Formula::apply(term.op(), {scale_summands(a, log_factor), b});
    if (!a.uses(resource_name) && term.op() == Op::multiply) return a * scale_summands(b, log_factor);
  }
  if (term.op() == Op::expm1) return Formula::apply(Op::exp, {term.arguments()[0] + log_factor});
  const auto [sign, log] = in_logarithms(term);
  return sign * Formula::apply(Op::exp, {log + log_factor});
}

}  // namespace

std::optional<RescaledModel> rescale_loss(const Field& density, const Model& model, double level) {
  const Formula log_slope = in_logarithms(derivative(model.loss, resource_name)).log;
  const double log_factor =
      -sample_coefficient(density.shared_measure(), substitute(log_slope, resource_name, level))
           .extremes()
           .high;
  if (!(log_factor > 200 && log_factor < INFINITY)) return std::nullopt;
  RescaledModel scaled{model, log_factor};
  scaled.model.loss = scale_summands(model.loss, log_factor);
  return scaled;
}

}  // namespace equipart
