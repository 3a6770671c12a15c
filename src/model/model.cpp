#include "equipart/model/model.hpp"

#include <cmath>

#include "equipart/runtime/error.hpp"
#include "model/statement.hpp"
#include "runtime/text.hpp"

namespace equipart {
namespace {

std::string_view trimmed(std::string_view text) { return stripped(text, " \t\r\n"); }

/// The first place outside all brackets that holds one of `characters`.
std::size_t find_outside_brackets(std::string_view text, std::string_view characters) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += (text[at] == '(' ? 1 : 0) - (text[at] == ')' ? 1 : 0);
    if (depth == 0 && characters.contains(text[at])) return at;
  }
  return std::string_view::npos;
}

/// Each F, if the text is "WORD(F) + WORD(F) + ...".
std::vector<std::string_view> terms_of(std::string_view text, std::string_view word) {
  std::vector<std::string_view> terms;
  for (std::size_t plus = 0; plus != std::string_view::npos; text.remove_prefix(plus + 1)) {
    plus = find_outside_brackets(text, "+");
    std::string_view term = trimmed(text.substr(0, plus));
    if (!term.starts_with(word)) return {};
    term = trimmed(term.substr(word.size()));
    if (!term.starts_with('(') || find_outside_brackets(term, ")") != term.size() - 1) return {};
    terms.push_back(term.substr(1, term.size() - 2));
  }
  return terms;
}

void require_known_variables(const Formula& formula, std::string_view what, int dimension) {
  if (!formula.uses(resource_name)) throw InputError("{} does not depend on S", what);
  for (int axis = dimension; axis < 3; ++axis) {
    if (formula.uses(axis_names()[axis]))
      throw InputError("{} uses {}, which is not an axis here", what, axis_names()[axis]);
  }
}

}  // namespace

Formula parse_site_formula(std::string_view text, int dimension) {
  std::vector<std::string> variables = axis_names(dimension);
  variables.insert(variables.begin(), resource_name);
  return Formula::parse(text, variables);
}

BudgetStatement::BudgetStatement(std::string_view typed, std::string_view word, std::size_t most_terms)
    : text(trimmed(typed)) {
  const std::size_t at = std::min(find_outside_brackets(text, "<>="), text.size());
  const std::string_view sign = text.substr(at, text.find_first_not_of("<>=", at) - at);
  const std::string_view left = trimmed(text.substr(0, at)), right = trimmed(text.substr(at + sign.size()));
  const bool swapped = terms_of(left, word).empty();
  terms = terms_of(swapped ? right : left, word);
  if (terms.empty() || terms.size() > most_terms ||
      (sign != "=" && sign != "==" && sign != "<=" && sign != ">="))
    throw InputError("\"{:.200}\" must have the form {}(FORMULA) = NUMBER, with =, <= or >=", text, word);
  budget = Formula::parse(swapped ? left : right, {}).constant().value_or(NAN);
  if (!std::isfinite(budget)) throw InputError("the budget of \"{:.200}\" is not a finite number", text);
  if (sign[0] != '=') relation = (sign == "<=") != swapped ? Relation::at_most : Relation::at_least;
}

Constraint Constraint::parse(std::string_view text, int dimension) {
  const BudgetStatement statement(text, "integral", 1);
  return {parse_site_formula(statement.terms[0], dimension), statement.relation, statement.budget,
          std::string(statement.text)};
}

double Constraint::excess(double spent) const {
  if (relation == Relation::equal) return std::abs(spent - budget);
  return std::max(relation == Relation::at_most ? spent - budget : budget - spent, 0.0);
}

double Constraint::relative_excess(double spent, double size) const {
  if (!std::isfinite(spent)) return excess(spent) == 0 ? 0 : INFINITY;
  return excess(spent) == 0 ? 0 : excess(spent) / std::max(std::abs(budget), size);
}

Model::Model(Formula loss_formula, std::vector<Constraint> limits)
    : loss(std::move(loss_formula)), constraints(std::move(limits)) {}

Model::Model(std::string_view loss_text, const std::vector<std::string>& constraint_texts)
    : loss(parse_site_formula(loss_text)) {
  for (const std::string& text : constraint_texts) constraints.push_back(Constraint::parse(text));
}

void Model::hold(const Field& region, const Coefficient& value) {
  const Measure& measure = region.measure();
  Field low(region.shared_measure()), high(region.shared_measure());
  bool holds_any = false;
  measure.comm().agree([&] {
    for (std::size_t site = 0; site < region.size(); ++site) {
      const bool held = region[site] != 0;
      if (held && !(std::isfinite(value[site]) && lower[site] <= value[site] && value[site] <= upper[site])) {
        throw InputError("S is held at {} at {}, outside its bounds {} and {}", value[site],
                         measure.describe(site), lower[site], upper[site]);
      }
      low[site] = held ? value[site] : lower[site];
      high[site] = held ? value[site] : upper[site];
      holds_any |= held;
    }
  });
  if (!measure.comm().any(holds_any)) throw InputError("the region on which S is held has no cell");
  lower = std::move(low);
  upper = std::move(high);
}

void Model::validate(const Measure& measure) const {
  constexpr std::size_t most_constraints = 5000;  // their multipliers form a dense system
  if (constraints.size() > most_constraints)
    throw InputError("there are {} constraints; the limit is {}", constraints.size(), most_constraints);
  require_known_variables(loss, "the loss", measure.dimension());
  for (const Constraint& constraint : constraints) {
    require_known_variables(constraint.integrand, fmt::format("\"{}\"", constraint.text),
                            measure.dimension());
  }
  const bool uniform = lower.field() == nullptr && upper.field() == nullptr;
  measure.comm().agree([&] {
    for (std::size_t site = 0; site < (uniform ? 1 : measure.size()); ++site) {
      if (lower[site] <= upper[site] && lower[site] < INFINITY && upper[site] > -INFINITY) continue;
      throw InputError("no S lies between the lower bound {} and the upper bound {}{}", lower[site],
                       upper[site], uniform ? "" : " at " + measure.describe(site));
    }
  });
}

}  // namespace equipart
