#include "app/misspecify_results.hpp"

#include "equipart/io/table.hpp"

namespace equipart {
namespace {

std::vector<std::pair<std::string, double>> figures_of(const Misspecification& costs) {
  return {{"expected_cost", costs.expected_cost},
          {"actual_cost", costs.actual_cost},
          {"least_cost", costs.least_cost},
          {"opportunity_cost", costs.opportunity_cost()},
          {"rho", costs.rho()},
          {"regret", costs.regret()}};
}

/// JSON has neither infinity nor NaN.
std::string word_for(double figure) {
  if (std::isnan(figure)) return "undetermined";
  return figure > 0 ? "infinite" : "minus infinite";
}

std::string table_of(const Truths& truths, const std::vector<Misspecification>& costs) {
  std::string table = csv_cell(truths.parameter());
  for (const auto& figure : figures_of({})) table += fmt::format(",{}", figure.first);
  for (std::size_t n = 0; n < costs.size(); ++n) {
    table += fmt::format("\n{:.15g}", truths.values()[n]);
    for (const auto& [name, figure] : figures_of(costs[n]))
      table +=
          std::isfinite(figure) ? fmt::format(",{}", figure) : fmt::format(",{}", csv_cell(word_for(figure)));
  }
  return table + "\n";
}

std::vector<Chart> charts_of(const Truths& truths, const std::vector<Misspecification>& costs) {
  Curve rho{"ρ"}, diverged{.label = "infinite cost", .style = Curve::Style::dots},
      opportunity{"opportunity cost"}, regret{.label = "regret", .style = Curve::Style::dashed};
  for (std::size_t n = 0; n < costs.size(); ++n) {
    const auto add = [&](Curve& curve, double figure) {
      curve.x.push_back(truths.values()[n]);
      curve.y.push_back(std::isfinite(figure) ? figure : NAN);
    };
    add(rho, costs[n].rho());
    add(opportunity, costs[n].opportunity_cost());
    add(regret, costs[n].regret());
    if (std::isinf(costs[n].actual_cost)) add(diverged, costs[n].rho());
  }
  std::vector<Chart> charts{
      {{"Share of the actual cost that was not foreseen", truths.parameter(), "ρ"}, {rho}},
      {{"Cost of optimising for the wrong density", truths.parameter(), "cost"}, {opportunity, regret}}};
  if (!diverged.x.empty()) charts[0].curves.push_back(diverged);
  // The regret is 0 where the densities agree, which a logarithmic axis cannot show.
  Interval range{0, 0};
  for (const Curve& curve : charts[1].curves) {
    for (const double cost : curve.y) range = {std::fmin(range.low, cost), std::fmax(range.high, cost)};
  }
  if (range.high > range.low) charts[1].y_scale = Scale{{1.05 * range.low, 1.05 * range.high}};
  return charts;
}

}  // namespace

void add_costs(Results& results, const Truths& truths, const std::vector<Misspecification>& costs) {
  for (const auto& [name, figure] : figures_of(costs.back()))
    results.summary().add(name, std::isfinite(figure) ? Summary::Figure(figure) : word_for(figure));
  if (truths.values().empty()) return;
  results.summary().add("parameter", truths.values().back());
  results.write_text("costs.csv", table_of(truths, costs));
  if (results.wants_plots()) results.plot("costs", charts_of(truths, costs));
}

void add_misspecified_fields(Results& results, const Model& model, const Field& assumed, const Field& planned,
                             const Field& truth, const Field* ideal) {
  const auto add = [&](const char* name, const char* description, const Field& field) {
    results.add({.name = name, .description = description, .has_gaps = true}, results.cells(field));
  };
  Field regret = expected_loss(truth, model, planned), unserved(truth.shared_measure());
  if (ideal != nullptr)
    std::ranges::transform(regret, expected_loss(truth, model, *ideal), regret.begin(), std::minus());
  for (std::size_t site = 0; site < regret.size(); ++site)
    unserved[site] = std::isinf(regret[site]) ? truth[site] : 0;
  results.summary().add("unserved_share", integral(unserved));
  add("density", "Assumed density p", assumed);
  add("resource", "Resource that is best for p", planned);
  add("truth", "True density q", truth);
  if (ideal == nullptr) return;
  add("ideal_resource", "Resource that is best for q", *ideal);
  add("regret", "Regret in each unit of area", regret);
}

}  // namespace equipart
