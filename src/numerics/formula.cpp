#include "equipart/numerics/formula.hpp"

#include <algorithm>
#include <array>

#include "numerics/operations.hpp"

namespace equipart {

struct Formula::Node {
  Op op = Op::constant;
  double value = 0;
  std::vector<Formula> arguments{};
  std::vector<std::string> variables{};
  int depth = 1;
};

namespace {

bool is(const Formula& formula, double value) { return formula.constant() == value; }

/// Gathers the constants of c1 * (c2 * a), c * -a and -a * b at the front, where they fold.
std::optional<Formula> simplified_product(const Formula& a, const Formula& b) {
  if (is(a, 0) || is(b, 0)) return 0.0;
  if (is(a, 1)) return b;
  if (b.constant()) return b * a;
  const auto scaled = [](const Formula& f) { return f.op() == Op::multiply && f.arguments()[0].constant(); };
  if (a.constant() && scaled(b)) return (a * b.arguments()[0]) * b.arguments()[1];
  if (a.constant() && b.op() == Op::negate) return -a * b.arguments()[0];
  return std::nullopt;
}

std::optional<Formula> simplified(Op op, const std::vector<Formula>& arguments) {
  const Formula& a = arguments.front();
  const Formula& b = arguments.back();
  switch (op) {
    case Op::add:
      if (is(a, 0)) return b;
      if (is(b, 0)) return a;
      break;
    case Op::subtract:
      if (is(b, 0)) return a;
      if (is(a, 0)) return -b;
      break;
    case Op::multiply: return simplified_product(a, b);
    case Op::weigh:
      if (a.constant() || b.constant()) return a * b;
      break;
    case Op::divide:
      if (is(a, 0) || is(b, 1)) return a;
      break;
    case Op::negate:
      if (a.op() == Op::negate) return a.arguments()[0];
      if (a.op() == Op::multiply && a.arguments()[0].constant()) return -1.0 * a;
      break;
    case Op::power:
      if (is(b, 0)) return 1.0;
      if (is(b, 1)) return a;
      break;
    case Op::select:
      if (a.constant()) return is(a, 0) ? b : arguments[1];
      if (b.constant() && b.constant() == arguments[1].constant()) return b;
      break;
    default: break;
  }
  return std::nullopt;
}

}  // namespace

Formula::Formula(double constant) : node_(std::make_shared<Node>(Node{.value = constant})) {}

Formula Formula::variable(std::string name) {
  return Formula(std::make_shared<Node>(Node{.op = Op::variable, .variables = {std::move(name)}}));
}

Formula Formula::apply(Op op, std::vector<Formula> arguments) {
  if (std::ranges::all_of(arguments, [](const Formula& a) { return a.constant().has_value(); })) {
    std::array<double, 3> values{};
    std::ranges::transform(arguments, values.begin(), [](const Formula& a) { return a.node_->value; });
    double result = 0;
    with_operation(op, [&](auto f) { result = f(values[0], values[1], values[2]); });
    return result;
  }
  if (auto simpler = simplified(op, arguments)) return *simpler;

  Node node{.op = op, .arguments = std::move(arguments)};
  for (const Formula& argument : node.arguments) {
    node.depth = std::max(node.depth, argument.depth() + 1);
    std::vector<std::string> merged;
    std::ranges::set_union(node.variables, argument.variables(), std::back_inserter(merged));
    node.variables = std::move(merged);
  }
  return Formula(std::make_shared<Node>(std::move(node)));
}

Op Formula::op() const { return node_->op; }
const std::vector<Formula>& Formula::arguments() const { return node_->arguments; }
const std::vector<std::string>& Formula::variables() const { return node_->variables; }
int Formula::depth() const { return node_->depth; }

bool Formula::uses(std::string_view variable) const {
  return std::ranges::contains(node_->variables, variable);
}

std::optional<double> Formula::constant() const {
  return node_->op == Op::constant ? std::optional(node_->value) : std::nullopt;
}

}  // namespace equipart
