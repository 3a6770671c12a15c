#include "equipart/numerics/calculus.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>

namespace equipart {
namespace {

/// Computes rule(node, the results for its arguments) from the leaves up, once for each shared node.
/// A node that is free of `variable` gives free(node).
template <class Result, class Free, class Rule>
Result rewrite(const Formula& root, std::string_view variable, const Free& free, const Rule& rule) {
  std::unordered_map<const void*, Result> known;
  const auto visit = [&](this const auto& self, const Formula& node) -> Result {
    if (!node.uses(variable)) return free(node);
    if (const auto found = known.find(node.identity()); found != known.end()) return found->second;
    std::vector<Result> parts;
    for (const Formula& argument : node.arguments()) parts.push_back(self(argument));
    return known.emplace(node.identity(), rule(node, parts)).first->second;
  };
  return visit(root);
}

Formula call(Op op, const Formula& a) { return Formula::apply(op, {a}); }
Formula select(const Formula& test, const Formula& a, const Formula& b) {
  return Formula::apply(Op::select, {test, a, b});
}

/// The derivative of the one-argument function at the root of `f`, by its argument.
Formula outer_derivative(const Formula& f) {
  const Formula& a = f.arguments()[0];
  switch (f.op()) {
    case Op::negate: return -1.0;
    case Op::abs: return call(Op::sign, a);
    case Op::sqrt: return 0.5 * power(a, -0.5);
    case Op::cbrt: return (1.0 / 3) * power(f, -2);
    case Op::exp: return f;
    case Op::expm1: return call(Op::exp, a);
    case Op::log: return power(a, -1);
    case Op::log1p: return power(1 + a, -1);
    case Op::sin: return call(Op::cos, a);
    case Op::cos: return -call(Op::sin, a);
    case Op::tan: return 1 + f * f;
    case Op::asin: return power(1 - a * a, -0.5);
    case Op::acos: return -power(1 - a * a, -0.5);
    case Op::atan: return power(1 + a * a, -1);
    case Op::sinh: return call(Op::cosh, a);
    case Op::cosh: return call(Op::sinh, a);
    case Op::tanh: return power(call(Op::cosh, a), -2);
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * call(Op::exp, -(a * a));
    case Op::erfc: return -2 * std::numbers::inv_sqrtpi * call(Op::exp, -(a * a));
    default: return 0.0;
  }
}

/// The derivative of `f`, given those of its arguments.
Formula chain_rule(const Formula& f, const std::vector<Formula>& d) {
  if (f.op() == Op::variable) return 1.0;
  if (d.size() == 1) return outer_derivative(f) * d[0];
  const Formula& a = f.arguments()[0];
  const Formula& b = f.arguments()[1];
  switch (f.op()) {
    case Op::add: return d[0] + d[1];
    case Op::subtract: return d[0] - d[1];
    case Op::multiply: return d[0] * b + a * d[1];
    case Op::weigh: return weigh(d[0], b) + weigh(a, d[1]);
    case Op::divide: return d[0] / b - (a * d[1]) * power(b, -2);
    case Op::power: return (b * d[0]) * power(a, b - 1) + (call(Op::log, a) * d[1]) * f;
    case Op::atan2: return (b * d[0] - a * d[1]) / (a * a + b * b);
    case Op::min: return select(Formula::apply(Op::less, {a, b}), d[0], d[1]);
    case Op::max: return select(Formula::apply(Op::less, {b, a}), d[0], d[1]);
    case Op::select: return select(a, d[1], d[2]);
    default: return 0.0;
  }
}

using MaybeMonomial = std::optional<Monomial>;

MaybeMonomial combine_monomials(const Formula& f, const std::vector<MaybeMonomial>& parts) {
  if (f.op() == Op::variable) return Monomial{1.0, 1};
  if (!std::ranges::all_of(parts, &MaybeMonomial::has_value)) return std::nullopt;
  const Monomial& a = *parts.front();
  const Monomial& b = *parts.back();
  const auto with_exponent = [&](double exponent) {
    std::vector<Formula> coefficients(parts.size());
    std::ranges::transform(parts, coefficients.begin(),
                           [](const MaybeMonomial& part) { return part->coefficient; });
    return Monomial{Formula::apply(f.op(), coefficients), exponent};
  };
  switch (f.op()) {
    case Op::add:
    case Op::subtract:
      return a.exponent == b.exponent ? MaybeMonomial(with_exponent(a.exponent)) : std::nullopt;
    case Op::multiply:
    case Op::weigh: return with_exponent(a.exponent + b.exponent);
    case Op::divide: return with_exponent(a.exponent - b.exponent);
    case Op::negate:
    case Op::abs: return with_exponent(a.exponent);
    case Op::sign: return with_exponent(0);
    case Op::sqrt: return with_exponent(a.exponent / 2);
    case Op::cbrt: return with_exponent(a.exponent / 3);
    case Op::power: {
      const auto exponent = f.arguments()[1].constant();
      return exponent ? MaybeMonomial(with_exponent(a.exponent * *exponent)) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

/// The expression whose sign picks the branch of `f`, if it has branches.
std::optional<Formula> branch_test(const Formula& f) {
  switch (f.op()) {
    case Op::abs:
    case Op::sign: return f.arguments()[0];
    case Op::min:
    case Op::max:
    case Op::less:
    case Op::less_equal: return f.arguments()[0] - f.arguments()[1];
    default: return std::nullopt;
  }
}

}  // namespace

Formula derivative(const Formula& formula, std::string_view variable) {
  return rewrite<Formula>(formula, variable, [](const Formula&) { return Formula(0.0); }, chain_rule);
}

Formula substitute(const Formula& formula, std::string_view variable, const Formula& replacement) {
  return rewrite<Formula>(
      formula, variable, [](const Formula& free) { return free; },
      [&](const Formula& node, const std::vector<Formula>& parts) {
        return parts.empty() ? replacement : Formula::apply(node.op(), parts);
      });
}

std::optional<Monomial> as_monomial(const Formula& formula, std::string_view variable) {
  const auto constant_term = [](const Formula& free) { return MaybeMonomial(Monomial{free, 0}); };
  return rewrite<MaybeMonomial>(formula, variable, constant_term, combine_monomials);
}

std::vector<Formula> kinks(const Formula& formula, std::string_view variable) {
  std::vector<Formula> found;
  const auto collect = [&](const Formula& node, const std::vector<bool>&) {
    const auto test = branch_test(node);
    if (!test) return true;
    const Formula slope = derivative(*test, variable);
    if (slope.uses(variable) || slope.constant() == 0.0) return true;
    const Formula root = -substitute(*test, variable, 0.0) / slope;
    const auto same = [&](const Formula& other) {
      return root.constant() && other.constant() == root.constant();
    };
    if (std::ranges::none_of(found, same)) found.push_back(root);
    return true;
  };
  rewrite<bool>(formula, variable, [](const Formula&) { return true; }, collect);
  return found;
}

}  // namespace equipart
