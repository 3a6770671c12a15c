#include "dynamics/site_motion.hpp"

#include "equipart/numerics/calculus.hpp"

namespace equipart {
namespace {

constexpr int trend_size = Trend().size();

std::vector<std::string> slot_names(std::size_t constraints) {
  std::vector<std::string> names{resource_name, "fraction", "p_start", "p_middle", "p_end"};
  for (std::size_t n = 0; n < constraints * trend_size; ++n) names.push_back(fmt::format("trend{}", n));
  return names;
}

std::vector<Formula> outputs(const SiteTerms& terms, bool density_changes) {
  const std::vector<std::string> names = slot_names(terms.integrands.size());
  const auto slot = [&](std::size_t index) { return Formula::variable(names[index]); };
  const Formula u = slot(ForceProgram::fraction_slot), start = slot(ForceProgram::first_density_slot);
  const Formula middle = slot(ForceProgram::first_density_slot + 1),
                end = slot(ForceProgram::first_density_slot + 2);

  // In a steep tail the parabola would dip under 0.
  const Formula parabola =
      start + u * ((4 * middle - 3 * start - end) + u * (2 * (start + end) - 4 * middle));
  const Formula least = Formula::apply(Op::min, {Formula::apply(Op::min, {start, end}), middle});
  const Formula density = density_changes ? Formula::apply(Op::max, {0.5 * least, parabola}) : start;
  Formula force = substitute(-terms.slope, density_variable().variables()[0], density);
  for (std::size_t j = 0; j < terms.integrands.size(); ++j) {
    Formula multiplier;
    for (int power = trend_size - 1; power >= 0; --power)
      multiplier = multiplier * u + slot(ForceProgram::first_multiplier_slot + j * trend_size + power);
    force = substitute(force, multiplier_variable(j).variables()[0], multiplier);
  }

  std::vector<Formula> all{force, -derivative(force, resource_name),
                           derivative(force, names[ForceProgram::fraction_slot])};
  all.append_range(terms.kinks);
  return all;
}

}  // namespace

ForceProgram::ForceProgram(const Setting& setting, const SiteTerms& terms)
    : SiteProgram(setting.measure(), outputs(terms, setting.density_changes()),
                  slot_names(terms.integrands.size())),
      kinks_(static_cast<int>(terms.kinks.size())),
      first_axis_slot_(first_multiplier_slot + trend_size * static_cast<int>(terms.integrands.size())) {}

void ForceProgram::set_multipliers(std::span<const Trend> multipliers) {
  int slot = first_multiplier_slot;
  for (const Trend& multiplier : multipliers) {
    for (const double coefficient : multiplier) set(slot++, coefficient);
  }
}

}  // namespace equipart
