#pragma once

#include "equipart/numerics/formula.hpp"
#include "numerics/vector_math.hpp"

namespace equipart {

/// Calls use(f), where f(a, b, c) computes `op` and ignores the arguments that it does not take.
template <class Use>
inline void with_operation(Op op, const Use& use) {
  using X = double;
  const auto unary = [&](auto f) { use([f](X a, X, X) -> X { return f(a); }); };
  const auto binary = [&](auto f) { use([f](X a, X b, X) -> X { return f(a, b); }); };
  switch (op) {
    case Op::constant:
    case Op::variable: return;
    case Op::add: return binary([](X a, X b) { return a + b; });
    case Op::subtract: return binary([](X a, X b) { return a - b; });
    case Op::multiply: return binary([](X a, X b) { return a * b; });
    case Op::divide: return binary([](X a, X b) { return a / b; });
    case Op::negate: return unary([](X a) { return -a; });
    case Op::power: return binary([](X a, X b) { return std::pow(a, b); });
    case Op::weigh: return binary([](X a, X b) { return a * (a == 0 ? 0 : b); });
    case Op::less: return binary([](X a, X b) { return a < b ? 1.0 : 0.0; });
    case Op::less_equal: return binary([](X a, X b) { return a <= b ? 1.0 : 0.0; });
    case Op::equal: return binary([](X a, X b) { return a == b ? 1.0 : 0.0; });
    case Op::not_equal: return binary([](X a, X b) { return a != b ? 1.0 : 0.0; });
    case Op::both: return binary([](X a, X b) { return a != 0 && b != 0 ? 1.0 : 0.0; });
    case Op::either: return binary([](X a, X b) { return a != 0 || b != 0 ? 1.0 : 0.0; });
    case Op::select: return use([](X a, X b, X c) { return a != 0 ? b : c; });
    // min and max pass a NaN on, so that a broken formula is reported and not hidden.
    case Op::min: return binary([](X a, X b) { return a < b || std::isnan(a) ? a : b; });
    case Op::max: return binary([](X a, X b) { return a > b || std::isnan(a) ? a : b; });
    case Op::abs: return unary([](X a) { return std::abs(a); });
    case Op::sign: return unary([](X a) { return a > 0 ? 1.0 : (a < 0 ? -1.0 : a); });
    case Op::floor: return unary([](X a) { return std::floor(a); });
    case Op::ceil: return unary([](X a) { return std::ceil(a); });
    case Op::sqrt: return unary([](X a) { return std::sqrt(a); });
    case Op::cbrt: return unary([](X a) { return std::cbrt(a); });
    case Op::exp: return unary([](X a) { return std::exp(a); });
    case Op::expm1: return unary([](X a) { return std::expm1(a); });
    case Op::log: return unary([](X a) { return std::log(a); });
    case Op::log1p: return unary([](X a) { return std::log1p(a); });
    case Op::sin: return unary([](X a) { return std::sin(a); });
    case Op::cos: return unary([](X a) { return std::cos(a); });
    case Op::tan: return unary([](X a) { return std::tan(a); });
    case Op::asin: return unary([](X a) { return std::asin(a); });
    case Op::acos: return unary([](X a) { return std::acos(a); });
    case Op::atan: return unary([](X a) { return std::atan(a); });
    case Op::atan2: return binary([](X a, X b) { return std::atan2(a, b); });
    case Op::sinh: return unary([](X a) { return std::sinh(a); });
    case Op::cosh: return unary([](X a) { return std::cosh(a); });
    case Op::tanh: return unary([](X a) { return std::tanh(a); });
    case Op::erf: return unary([](X a) { return std::erf(a); });
    case Op::erfc: return unary([](X a) { return std::erfc(a); });
  }
}

}  // namespace equipart
