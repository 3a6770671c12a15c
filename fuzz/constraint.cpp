#include <cmath>

#include "equipart/network/general.hpp"
#include "harness.hpp"

/// The first line is "grid" or "network", and the rest is a constraint on that.
void equipart::fuzz::try_input(std::string_view text) {
  static const Network network{Graph(2, {{0, 1}}), {{"gamma", {1, 2}}}, {{"length", {3}}}};
  const auto [kind, statement] = cut(text, '\n');
  const double budget = kind == "grid" ? Constraint::parse(statement).budget
                                       : NetworkConstraint::parse(statement, network).budget;
  expect(std::isfinite(budget), "a budget is finite");
}
