#include "equipart/model/changing_density.hpp"
#include "model/statement.hpp"
#include "network/arguments.hpp"

namespace equipart {
namespace {

std::vector<std::string> variables_on(const Network& network, Part part) {
  std::vector<std::string> names = attribute_names(network, part);
  names.push_back(time_name);
  for (const Argument& argument : all_arguments) {
    if (argument.read_on == part) names.emplace_back(argument.name);
  }
  return names;
}

Formula parse_on(const Network& network, Part part, std::string_view text) {
  Formula formula = Formula::parse(text, variables_on(network, part));
  if (!reads_any(formula, [](const Argument&) { return true; }))
    throw InputError("\"{:.200}\" does not depend on a resource", text);
  return formula;
}

}  // namespace

NetworkConstraint NetworkConstraint::parse(std::string_view text, const Network& network) {
  const bool over_horizon = text.contains("integral");
  const BudgetStatement statement(text, over_horizon ? "integral" : "sum");
  NetworkConstraint constraint{
      0, 0, statement.relation, statement.budget, over_horizon, std::string(statement.text)};
  std::vector<std::string> either = variables_on(network, Part::nodes);
  either.append_range(variables_on(network, Part::edges));
  for (const std::string_view term : statement.terms) {
    const bool is_on_nodes = reads_any(Formula::parse(term, either),
                                       [](const Argument& one) { return one.read_on == Part::nodes; });
    Formula& sum = is_on_nodes ? constraint.on_nodes : constraint.on_edges;
    sum = sum + parse_on(network, is_on_nodes ? Part::nodes : Part::edges, term);
  }
  return constraint;
}

Formula GeneralModel::parse_loss(std::string_view text, const Network& network) {
  return parse_on(network, Part::edges, text);
}

bool GeneralModel::has_resource_on(Part part) const {
  return reads_any(*this, [&](const Argument& one) { return one.lies_on == part; });
}

}  // namespace equipart
