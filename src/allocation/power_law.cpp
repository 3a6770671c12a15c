#include "allocation/power_law.hpp"

#include "equipart/numerics/calculus.hpp"

namespace equipart {

std::optional<PowerLaw> PowerLaw::recognise(const std::shared_ptr<const Measure>& measure,
                                            const Model& model) {
  const auto loss = as_monomial(model.loss, resource_name);
  if (!loss || loss->exponent >= 1 || loss->exponent == 0) return std::nullopt;
  if (model.constraints.empty() || model.constraints.size() > 2 || model.lower.extremes().low < 0)
    return std::nullopt;

  std::vector<Formula> coefficients{-loss->exponent * loss->coefficient};
  for (const Constraint& constraint : model.constraints) {
    const auto spending = as_monomial(constraint.integrand, resource_name);
    if (!spending || spending->exponent != 1) return std::nullopt;
    coefficients.push_back(spending->coefficient);
  }
  if (sample_coefficient(measure, coefficients[0]).extremes().low < 0) return std::nullopt;
  return PowerLaw(*measure, model, 1 - loss->exponent, coefficients);
}

}  // namespace equipart
