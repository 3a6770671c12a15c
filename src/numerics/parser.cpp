#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <functional>
#include <limits>
#include <map>
#include <numbers>

#include "equipart/numerics/formula.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr std::size_t longest_formula = 100'000;  // characters
constexpr int deepest_nesting = 200;              // brackets, signs and powers
constexpr int longest_chain = 4000;               // operations that each take the result of the one before

using Arguments = std::vector<Formula>;

struct Function {
  std::size_t arity;  // 0 for two or more
  std::function<Formula(const Arguments&)> build;
};

Function direct(Op op, std::size_t arity = 1) {
  return {arity, [op](const Arguments& a) { return Formula::apply(op, a); }};
}

Function chained(Op op) {
  return {0, [op](const Arguments& a) {
            Formula result = a[0];
            for (std::size_t i = 1; i < a.size(); ++i) result = Formula::apply(op, {result, a[i]});
            return result;
          }};
}

Function logarithm(double log_of_base) {
  return {1, [log_of_base](const Arguments& a) { return Formula::apply(Op::log, a) / log_of_base; }};
}

const std::map<std::string_view, Function>& functions() {
  static const std::map<std::string_view, Function> table{
      {"abs", direct(Op::abs)},
      {"sign", direct(Op::sign)},
      {"floor", direct(Op::floor)},
      {"ceil", direct(Op::ceil)},
      {"sqrt", direct(Op::sqrt)},
      {"cbrt", direct(Op::cbrt)},
      {"exp", direct(Op::exp)},
      {"expm1", direct(Op::expm1)},
      {"log", direct(Op::log)},
      {"ln", direct(Op::log)},
      {"log1p", direct(Op::log1p)},
      {"log2", logarithm(std::numbers::ln2)},
      {"log10", logarithm(std::numbers::ln10)},
      {"sin", direct(Op::sin)},
      {"cos", direct(Op::cos)},
      {"tan", direct(Op::tan)},
      {"asin", direct(Op::asin)},
      {"acos", direct(Op::acos)},
      {"atan", direct(Op::atan)},
      {"atan2", direct(Op::atan2, 2)},
      {"sinh", direct(Op::sinh)},
      {"cosh", direct(Op::cosh)},
      {"tanh", direct(Op::tanh)},
      {"erf", direct(Op::erf)},
      {"erfc", direct(Op::erfc)},
      {"pow", direct(Op::power, 2)},
      {"if", direct(Op::select, 3)},
      {"min", chained(Op::min)},
      {"max", chained(Op::max)},
      {"hypot",
       {2, [](const Arguments& a) { return Formula::apply(Op::sqrt, {a[0] * a[0] + a[1] * a[1]}); }}},
  };
  return table;
}

bool in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Recursive descent. From loosest to tightest: or, and, not, comparisons, + -, * /, signs, ^.
class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& variables)
      : text_(text), variables_(variables) {}

  Formula whole() {
    if (text_.size() > longest_formula)
      throw InputError("a formula may have at most {} characters", longest_formula);
    Formula result = disjunction();
    if (peek() == '=') fail("write == to compare");
    if (in_name(peek()) || peek() == '(') fail("an operator is missing (write 2*x, not 2x)");
    if (peek() == ',') fail("unexpected comma (decimals take a point)");
    if (at_ < text_.size()) fail("unexpected character");
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    const std::string shown = text_.size() <= 120 ? fmt::format("\"{}\"", text_) : "the formula";
    if (at_ >= text_.size()) throw InputError("{} at the end of {}", cause, shown);
    throw InputError("{} at column {} of {}", cause, at_ + 1, shown);
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(std::string_view token) {
    peek();
    const std::size_t end = at_ + token.size();
    if (!text_.substr(at_).starts_with(token)) return false;
    if (in_name(token.back()) && end < text_.size() && in_name(text_[end])) return false;
    at_ = end;
    return true;
  }

  Formula limited(Formula formula) const {
    if (formula.depth() > longest_chain)
      fail(fmt::format("more than {} operations in a chain", longest_chain));
    return formula;
  }
  Formula join(Op op, const Formula& a, const Formula& b) const {
    return limited(Formula::apply(op, {a, b}));
  }

  Formula disjunction() {
    Formula result = conjunction();
    while (take("or")) result = join(Op::either, result, conjunction());
    return result;
  }

  Formula conjunction() {
    Formula result = negation();
    while (take("and")) result = join(Op::both, result, negation());
    return result;
  }

  Formula negation() { return take("not") ? join(Op::equal, comparison(), 0.0) : comparison(); }

  /// a < b < c means a < b and b < c, as in mathematics.
  Formula comparison() {
    struct Relation {
      std::string_view token;
      Op op;
      bool reversed;
    };
    static constexpr std::array<Relation, 6> relations{{{"<=", Op::less_equal, false},
                                                        {">=", Op::less_equal, true},
                                                        {"==", Op::equal, false},
                                                        {"!=", Op::not_equal, false},
                                                        {"<", Op::less, false},
                                                        {">", Op::less, true}}};
    Formula left = sum();
    std::optional<Formula> result;
    for (;;) {
      const auto* relation =
          std::ranges::find_if(relations, [&](const Relation& r) { return take(r.token); });
      if (relation == relations.end()) return result.value_or(left);
      const Formula right = sum();
      const Formula link =
          relation->reversed ? join(relation->op, right, left) : join(relation->op, left, right);
      result = result ? join(Op::both, *result, link) : link;
      left = right;
    }
  }

  Formula sum() {
    for (Formula result = product();;) {
      if (take("+")) {
        result = join(Op::add, result, product());
      } else if (take("-")) {
        result = join(Op::subtract, result, product());
      } else {
        return result;
      }
    }
  }

  Formula product() {
    for (Formula result = factor();;) {
      if (take("*")) {
        result = join(Op::multiply, result, factor());
      } else if (take("/")) {
        result = join(Op::divide, result, factor());
      } else {
        return result;
      }
    }
  }

  /// -x^2 is -(x^2), x^-2*y is (x^-2)*y, and x^y^z is x^(y^z).
  Formula factor() {
    if (++nesting_ > deepest_nesting) fail(fmt::format("more than {} levels of nesting", deepest_nesting));
    Formula result;
    if (take("-")) {
      result = -factor();
    } else if (take("+")) {
      result = factor();
    } else {
      result = atom();
      if (take("^") || take("**")) result = power(result, factor());
    }
    --nesting_;
    return limited(result);
  }

  Formula atom() {
    if (take("(")) {
      Formula inner = disjunction();
      if (!take(")")) fail("expected )");
      return inner;
    }
    if (std::isdigit(static_cast<unsigned char>(peek())) != 0 || peek() == '.') return number();
    if (!in_name(peek())) fail("expected a number, a name or (");
    return named();
  }

  Formula number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("not a usable number");
    at_ = end - text_.data();
    return value;
  }

  Formula named() {
    const std::size_t start = at_;
    while (at_ < text_.size() && in_name(text_[at_])) ++at_;
    const std::string_view name = text_.substr(start, at_ - start);
    if (std::ranges::contains(variables_, name)) return Formula::variable(std::string(name));
    if (name == "pi") return std::numbers::pi;
    if (name == "e") return std::numbers::e;
    if (name == "inf") return std::numeric_limits<double>::infinity();
    if (functions().contains(name)) return call(name);

    const bool called = peek() == '(';
    at_ = start;
    if (called) fail(fmt::format("unknown function {}", name));
    if (variables_.empty()) fail(fmt::format("unknown name {} (this must be a constant)", name));
    fail(fmt::format("unknown name {} (the variables here are {})", name, fmt::join(variables_, ", ")));
  }

  Formula call(std::string_view name) {
    if (!take("(")) fail(fmt::format("expected ( after {}", name));
    Arguments arguments{disjunction()};
    while (take(",")) {
      arguments.push_back(disjunction());
      if (arguments.size() > longest_chain) fail(fmt::format("more than {} arguments", longest_chain));
    }
    const Function& function = functions().at(name);
    if (function.arity == 0 && arguments.size() < 2)
      fail(fmt::format("{} takes two or more arguments", name));
    if (function.arity != 0 && arguments.size() != function.arity) {
      fail(fmt::format("{} takes {} argument{}", name, function.arity, function.arity == 1 ? "" : "s"));
    }
    if (!take(")")) fail("expected )");
    return function.build(arguments);
  }

  std::string_view text_;
  const std::vector<std::string>& variables_;
  std::size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Formula Formula::parse(std::string_view text, const std::vector<std::string>& variables) {
  return Parser(text, variables).whole();
}

}  // namespace equipart
