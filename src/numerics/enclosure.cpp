#include "numerics/enclosure.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <unordered_map>

#include "equipart/runtime/error.hpp"
#include "numerics/operations.hpp"

namespace equipart {
namespace {

constexpr Enclosure empty_enclosure{NAN, NAN, false}, unbounded_enclosure{-INFINITY, INFINITY, false};

double apply_operation(Op op, double a, double b = 0) {
  double result = 0;
  with_operation(op, [&](auto f) { result = f(a, b, 0); });
  return result;
}

Enclosure make_hull(double a, double b) { return {std::fmin(a, b), std::fmax(a, b)}; }

/// For a function that is monotone on its domain, which runs from `first` to `last`.
Enclosure enclose_monotone(Op op, const Enclosure& a, double first = -INFINITY, double last = INFINITY) {
  if (a.high < first || a.low > last) return empty_enclosure;
  Enclosure result =
      make_hull(apply_operation(op, std::max(a.low, first)), apply_operation(op, std::min(a.high, last)));
  result.is_continuous = first <= a.low && a.high <= last;
  return result;
}

Enclosure enclose_steps(double low, double high) { return {low, high, low == high}; }

Enclosure enclose_condition(bool is_certain, bool is_possible) {
  return enclose_steps(is_certain ? 1 : 0, is_possible ? 1 : 0);
}

bool may_be_nonzero(const Enclosure& a) { return a.low != 0 || a.high != 0; }

Enclosure enclose_magnitude(const Enclosure& a) {
  return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
}

Enclosure enclose_product(const Enclosure& a, const Enclosure& b) {
  const auto multiply = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] = std::minmax(
      {multiply(a.low, b.low), multiply(a.low, b.high), multiply(a.high, b.low), multiply(a.high, b.high)});
  return {low, high};
}

Enclosure enclose_reciprocal(const Enclosure& a) {
  if (a.low < 0 && a.high > 0) return unbounded_enclosure;
  if (a.low >= 0) return {1 / std::abs(a.high), 1 / std::abs(a.low)};
  return {-1 / std::abs(a.high), 1 / a.low};
}

Enclosure enclose_power(Enclosure base, const Enclosure& exponent) {
  const double n = exponent.low;
  if (n == exponent.high && n == std::round(n)) {
    if (std::fmod(n, 2) == 0) base = enclose_magnitude(base);
    if (n < 0) base = enclose_reciprocal(base);
    const auto raise = [k = std::abs(n)](double x) { return k == 1 ? x : (k == 2 ? x * x : std::pow(x, k)); };
    return {raise(base.low), raise(base.high), base.is_continuous};
  }
  if (base.low < 0 && n != exponent.high) return unbounded_enclosure;
  if (base.high < 0) return empty_enclosure;
  const double low = base.low > 0 ? base.low : 0;
  const auto [least, greatest] = std::minmax({std::pow(low, n), std::pow(low, exponent.high),
                                              std::pow(base.high, n), std::pow(base.high, exponent.high)});
  return {least, greatest, base.low >= 0};
}

/// Whether `a` contains phase + k period for an integer k.
bool contains_phase(const Enclosure& a, double phase, double period) {
  return std::ceil((a.low - phase) / period) <= std::floor((a.high - phase) / period);
}

/// For sin and cos, which have a maximum at `peak`.
Enclosure enclose_sinusoid(Op op, const Enclosure& a, double peak) {
  constexpr double period = 2 * std::numbers::pi;
  if (!(a.high - a.low < period)) return {-1, 1};
  const Enclosure ends = enclose_monotone(op, a);
  return {contains_phase(a, peak + period / 2, period) ? -1 : ends.low,
          contains_phase(a, peak, period) ? 1 : ends.high};
}

Enclosure enclose_angle(const Enclosure& y, const Enclosure& x) {
  if (x.low <= 0 && y.contains(0)) return {-std::numbers::pi, std::numbers::pi, false};
  const auto [low, high] = std::minmax({std::atan2(y.low, x.low), std::atan2(y.low, x.high),
                                        std::atan2(y.high, x.low), std::atan2(y.high, x.high)});
  return {low, high};
}

Enclosure enclose_selection(const Enclosure& test, const Enclosure& a, const Enclosure& b) {
  if (!test.contains(0)) return a;
  if (!may_be_nonzero(test)) return b;
  return {std::fmin(a.low, b.low), std::fmax(a.high, b.high), false};
}

/// For arguments that are continuous and not empty.
Enclosure enclose_range(Op op, const Enclosure& a, const Enclosure& b) {
  using std::numbers::pi;
  const bool overlap = a.low <= b.high && b.low <= a.high, are_equal = a.low == b.high && a.high == b.low;
  switch (op) {
    case Op::add: return {std::fmax(a.low + b.low, -INFINITY), std::fmin(a.high + b.high, INFINITY)};
    case Op::subtract: return {std::fmax(a.low - b.high, -INFINITY), std::fmin(a.high - b.low, INFINITY)};
    case Op::multiply:
    case Op::weigh: return enclose_product(a, b);
    case Op::divide:
      return b.low < 0 && b.high > 0 ? unbounded_enclosure : enclose_product(a, enclose_reciprocal(b));
    case Op::power: return enclose_power(a, b);
    case Op::less: return enclose_condition(a.high < b.low, a.low < b.high);
    case Op::less_equal: return enclose_condition(a.high <= b.low, a.low <= b.high);
    case Op::equal: return enclose_condition(are_equal, overlap);
    case Op::not_equal: return enclose_condition(!overlap, !are_equal);
    case Op::both:
      return enclose_condition(!a.contains(0) && !b.contains(0), may_be_nonzero(a) && may_be_nonzero(b));
    case Op::either:
      return enclose_condition(!a.contains(0) || !b.contains(0), may_be_nonzero(a) || may_be_nonzero(b));
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::abs: return enclose_magnitude(a);
    case Op::sign:
    case Op::floor:
    case Op::ceil: return enclose_steps(apply_operation(op, a.low), apply_operation(op, a.high));
    case Op::sqrt:
    case Op::log: return enclose_monotone(op, a, 0);
    case Op::log1p: return enclose_monotone(op, a, -1);
    case Op::asin:
    case Op::acos: return enclose_monotone(op, a, -1, 1);
    case Op::sin: return enclose_sinusoid(op, a, pi / 2);
    case Op::cos: return enclose_sinusoid(op, a, 0);
    case Op::tan: return contains_phase(a, pi / 2, pi) ? unbounded_enclosure : enclose_monotone(op, a);
    case Op::atan2: return enclose_angle(a, b);
    case Op::cosh: return enclose_monotone(op, enclose_magnitude(a));
    default: return enclose_monotone(op, a);
  }
}

}  // namespace

Enclosure enclose_operation(Op op, const Enclosure& a, const Enclosure& b, const Enclosure& c) {
  if (op == Op::select) return enclose_selection(a, b, c);
  if (op == Op::weigh && !may_be_nonzero(a)) return {};
  if (a.is_empty() || b.is_empty()) {
    // A comparison with NaN has a value.
    const double value = apply_operation(op, a.low, b.low);
    return {value, value, false};
  }
  Enclosure result = enclose_range(op, a, b);
  result.is_continuous =
      result.low == result.high || (result.is_continuous && a.is_continuous && b.is_continuous);
  return result;
}

IntervalEvaluator::IntervalEvaluator(const std::vector<Formula>& outputs,
                                     const std::vector<std::string>& variables)
    : registers_(variables.size()) {
  std::unordered_map<const void*, int> by_node;
  std::map<std::array<std::int64_t, 4>, int> by_structure;
  const auto add_register = [&](const std::array<std::int64_t, 4>& key, double value) {
    const auto [entry, is_new] = by_structure.try_emplace(key, static_cast<int>(registers_.size()));
    if (is_new) registers_.push_back({value, value});
    return std::pair(entry->second, is_new);
  };
  const auto add_constant = [&](double value) {
    return add_register({-1, std::bit_cast<std::int64_t>(value), 0, 0}, value).first;
  };
  const auto compile = [&](this const auto& self, const Formula& node) -> int {
    if (const auto value = node.constant()) return add_constant(*value);
    if (node.op() == Op::variable) {
      const auto name = std::ranges::find(variables, node.variables()[0]);
      if (name == variables.end())
        throw InputError("a formula uses {}, which has no range", node.variables()[0]);
      return static_cast<int>(name - variables.begin());
    }
    if (const auto found = by_node.find(node.identity()); found != by_node.end()) return found->second;
    Op op = node.op();
    std::array<int, 3> sources{};
    sources.fill(self(node.arguments()[0]));
    for (std::size_t n = 1; n < node.arguments().size(); ++n) sources[n] = self(node.arguments()[n]);
    if (op == Op::multiply && sources[0] == sources[1]) {  // a square is never negative
      op = Op::power;
      sources[1] = add_constant(2);
    }
    const auto [target, is_new] = add_register({static_cast<int>(op), sources[0], sources[1], sources[2]}, 0);
    if (is_new) instructions_.push_back({op, target, sources});
    return by_node[node.identity()] = target;
  };
  for (const Formula& output : outputs) outputs_.push_back(compile(output));
}

void IntervalEvaluator::evaluate(std::span<const Enclosure> box) {
  std::ranges::copy(box, registers_.begin());
  for (const auto& [op, target, sources] : instructions_) {
    registers_[target] =
        enclose_operation(op, registers_[sources[0]], registers_[sources[1]], registers_[sources[2]]);
  }
}

double choose_split_point(double low, double high, double scale) {
  if (low < 0 && high > 0) return 0;
  if (low < 0) return -choose_split_point(-high, -low, scale);
  if (low == 0) return high > 2 * scale ? scale : high * std::clamp(high / scale, 1e-8, 0.25);
  if (high <= 4 * low) return (low + high) / 2;
  const double mean = std::sqrt(low) * std::sqrt(high);
  // Intervals near `scale` are reached in a few splits, however remote the other end is.
  return low >= scale ? std::min(mean, 4 * low * (low / scale)) : mean;
}

}  // namespace equipart
