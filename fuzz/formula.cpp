#include "equipart/numerics/calculus.hpp"
#include "equipart/numerics/program.hpp"
#include "harness.hpp"

/// Does with a formula what the solvers do with a loss.
void equipart::fuzz::try_input(std::string_view text) {
  const std::vector<std::string> variables{"S", "x", "y"};
  const Formula formula = Formula::parse(text, variables);
  std::vector<Formula> outputs = kinks(formula, "S");
  outputs.push_back(formula);
  outputs.push_back(derivative(derivative(formula, "S"), "S"));
  if (const auto monomial = as_monomial(formula, "S")) outputs.push_back(monomial->coefficient);
  Program program(outputs, variables);
  for (const int slot : {0, 1, 2}) program.set(slot, 0.5 + slot);
  program.run(1);
  expect(!substitute(formula, "S", 2).uses("S"), "a substitution removes its variable");
}
