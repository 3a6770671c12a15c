#include "allocation/site_terms.hpp"

#include "equipart/numerics/calculus.hpp"

namespace equipart {
namespace {

std::vector<std::string> slot_names(std::size_t constraints) {
  std::vector<std::string> names{resource_name, density_variable().variables()[0]};
  for (std::size_t j = 0; j < constraints; ++j) names.push_back(multiplier_variable(j).variables()[0]);
  return names;
}

std::vector<Formula> followed_by_constraints(std::vector<Formula> outputs, const SiteTerms& terms) {
  outputs.append_range(terms.integrands);
  outputs.append_range(terms.integrand_slopes);
  return outputs;
}

}  // namespace

Formula density_variable() { return Formula::variable("p"); }
Formula multiplier_variable(std::size_t constraint) {
  return Formula::variable("lambda" + std::to_string(constraint));
}

SiteTerms::SiteTerms(const Model& model)
    : loss(weigh(density_variable(), model.loss)), loss_slope(derivative(loss, resource_name)) {
  const auto magnitude = [](const Formula& term) { return Formula::apply(Op::abs, {term}); };
  slope_size = magnitude(loss_slope);
  for (const Constraint& constraint : model.constraints) {
    const Formula multiplier = multiplier_variable(integrands.size());
    const Formula term =
        weigh(multiplier, integrand_slopes.emplace_back(derivative(constraint.integrand, resource_name)));
    price = price + weigh(multiplier, integrands.emplace_back(constraint.integrand));
    price_slope = price_slope + term;
    slope_size = slope_size + magnitude(term);
  }
  slope = loss_slope + price_slope;
  curvature = derivative(slope, resource_name);
  kinks = equipart::kinks(loss + price, resource_name);
}

std::vector<Formula> SiteTerms::for_newton() const {
  std::vector<Formula> outputs{slope, curvature};
  outputs.append_range(kinks);
  return outputs;
}

TermProgram::TermProgram(const Measure& measure, const SiteTerms& terms, const std::vector<Formula>& leading)
    : SiteProgram(measure, followed_by_constraints(leading, terms), slot_names(terms.integrands.size())),
      leading_(static_cast<int>(leading.size())),
      constraints_(static_cast<int>(terms.integrands.size())) {}

void TermProgram::set_multipliers(std::span<const double> multipliers) {
  for (int j = 0; j < constraints_; ++j) set(2 + j, multipliers[j]);
}

}  // namespace equipart
