#include "dynamics/feasible_state.hpp"

#include <cmath>

#include "allocation/feasibility.hpp"
#include "allocation/multipliers.hpp"
#include "allocation/site_solver.hpp"
#include "allocation/starting_point.hpp"
#include "equipart/allocation/appraisal.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr double budget_tolerance = 1e-10;
/// A start that a user typed may miss a budget by the rounding of its digits.
constexpr double start_tolerance = 1e-9;

MultiplierSearch nearest_feasible(const Model& model, double scale, Field& resource) {
  const Field anchor = resource.clone();
  SiteSolver solver(resource.measure(), model, scale);
  const auto respond = [&](const auto& multipliers) {
    return solver.respond(multipliers, nullptr, &anchor, 1, resource);
  };
  return search_multipliers(model.constraints, respond, std::vector<double>(model.constraints.size()), {});
}

}  // namespace

bool restore_feasibility(const Setting& setting, Field& resource) {
  Model model = setting.model();
  if (setting.options().fixed_multipliers) model.constraints.clear();
  return nearest_feasible(model, setting.scale(), resource).violation <= budget_tolerance;
}

Field default_start(const Field& density, const Model& model) {
  const double level = uniform_level(density, model), scale = level != 0 ? std::abs(level) : 1;
  Field start = clipped_level(density, model, level);
  const MultiplierSearch first_try = nearest_feasible(model, scale, start);
  if (first_try.violation <= budget_tolerance) return start;
  refuse_if_infeasible(density, model, first_try.multipliers, scale);

  // From a uniform state, all those with a given spread are equally near. Leaning towards p picks one.
  const double peak = extremes(density).high;
  std::ranges::transform(density, start.begin(), [&](double p) { return level + scale * p / peak; });
  if (nearest_feasible(model, scale, start).violation <= budget_tolerance) return start;
  throw InputError(
      "no state near the uniform one was found that meets the constraints; give an initial state");
}

void require_feasible(const Field& density, const Model& model, const Field& start) {
  require_values(start, "the initial S", "it must be finite", [](double s) { return std::isfinite(s); });
  std::size_t site = 0;
  while (site < start.size() && model.lower[site] <= start[site] && start[site] <= model.upper[site]) ++site;
  refuse_site(start, site, "the initial S",
              site < start.size()
                  ? fmt::format("it must lie between {} and {}", model.lower[site], model.upper[site])
                  : "");

  const Appraisal now = appraise(density, model, start, std::vector<double>(model.constraints.size()));
  for (std::size_t j = 0; j < model.constraints.size(); ++j) {
    const Constraint& constraint = model.constraints[j];
    if (constraint.relative_excess(now.spent[j], now.spent_size[j]) <= start_tolerance) continue;
    throw InputError("the initial S misses \"{}\": that integral is {:.12g}", constraint.text, now.spent[j]);
  }
}

}  // namespace equipart
