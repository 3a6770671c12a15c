#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace equipart {

// clang-format off
enum class Op {
  constant, variable,
  add, subtract, multiply, divide, negate, power,
  weigh,  ///< a b, but 0 wherever a is 0, even if b is infinite
  less, less_equal, equal, not_equal, both, either, select,
  min, max, abs, sign, floor, ceil, sqrt, cbrt, exp, expm1, log, log1p,
  sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, erf, erfc
};
// clang-format on

/// An immutable expression in named variables. Copies share their nodes. Evaluate it with a Program.
class Formula {
 public:
  Formula(double constant = 0);  // NOLINT(google-explicit-constructor): numbers mix into expressions
  /// Folds constants and drops additions of 0 and factors of 1.
  static Formula apply(Op op, std::vector<Formula> arguments);
  static Formula variable(std::string name);

  /// Reads `text`, which may use `variables`. Throws InputError, naming the column and the cause.
  static Formula parse(std::string_view text, const std::vector<std::string>& variables);

  Op op() const;
  const std::vector<Formula>& arguments() const;
  /// The variables that it reads, sorted.
  const std::vector<std::string>& variables() const;
  bool uses(std::string_view variable) const;
  std::optional<double> constant() const;
  int depth() const;
  /// The same for all copies of one node.
  const void* identity() const { return node_.get(); }

 private:
  struct Node;
  explicit Formula(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

inline Formula operator+(const Formula& a, const Formula& b) { return Formula::apply(Op::add, {a, b}); }
inline Formula operator-(const Formula& a, const Formula& b) { return Formula::apply(Op::subtract, {a, b}); }
inline Formula operator*(const Formula& a, const Formula& b) { return Formula::apply(Op::multiply, {a, b}); }
inline Formula operator/(const Formula& a, const Formula& b) { return Formula::apply(Op::divide, {a, b}); }
inline Formula operator-(const Formula& a) { return Formula::apply(Op::negate, {a}); }
inline Formula power(const Formula& a, const Formula& b) { return Formula::apply(Op::power, {a, b}); }
inline Formula weigh(const Formula& a, const Formula& b) { return Formula::apply(Op::weigh, {a, b}); }

}  // namespace equipart
