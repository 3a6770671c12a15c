#include "numerics/logarithms.hpp"

#include <cmath>
#include <unordered_map>

namespace equipart {
namespace {

template <class... Arguments>
Formula call(Op op, const Arguments&... arguments) {
  return Formula::apply(op, {Formula(arguments)...});
}

SignedLog of_value(const Formula& value) {
  return {call(Op::sign, value), call(Op::log, call(Op::abs, value))};
}

SignedLog negative(const SignedLog& a) { return {-a.sign, a.log}; }

SignedLog choose(const Formula& test, const SignedLog& a, const SignedLog& b) {
  return {call(Op::select, test, a.sign, b.sign), call(Op::select, test, a.log, b.log)};
}

SignedLog sum(const SignedLog& a, const SignedLog& b) {
  const SignedLog larger = choose(call(Op::less, a.log, b.log), b, a);
  // Two equal infinities have no difference.
  const Formula gap = call(Op::select, call(Op::equal, a.log, b.log), 0.0, call(Op::abs, a.log - b.log));
  return {larger.sign, larger.log + call(Op::log1p, a.sign * b.sign * call(Op::exp, -gap))};
}

SignedLog raised(const SignedLog& a, const Formula& exponent) {
  return {call(Op::select, call(Op::less, a.sign, 0.0), power(-1.0, exponent), 1.0), weigh(exponent, a.log)};
}

class Rewriter {
 public:
  SignedLog operator()(const Formula& f) {
    if (const auto found = known_.find(f.identity()); found != known_.end()) return found->second;
    return known_.emplace(f.identity(), rewrite(f)).first->second;
  }

 private:
  SignedLog rewrite(const Formula& f) {
    if (f.arguments().empty()) return of_value(f);
    const Formula &first = f.arguments().front(), &last = f.arguments().back();
    const SignedLog a = (*this)(first), b = (*this)(last);
    switch (f.op()) {
      case Op::add: return sum(a, b);
      case Op::subtract: return sum(a, negative(b));
      case Op::negate: return negative(a);
      case Op::multiply:
      case Op::weigh:
        return {a.sign * b.sign, call(Op::select, call(Op::equal, a.log, -INFINITY), a.log, a.log + b.log)};
      case Op::divide: return {call(Op::select, b.sign, a.sign * b.sign, a.sign), a.log - b.log};
      case Op::power: return raised(a, last);
      case Op::sqrt: return raised(a, 0.5);
      case Op::cbrt: return {a.sign, a.log / 3};
      case Op::abs: return {1.0, a.log};
      case Op::exp: return {1.0, first};
      case Op::log: return of_value(call(Op::select, call(Op::less, a.sign, 0.0), NAN, a.log));
      case Op::cosh: return {1.0, sum({1.0, first}, {1.0, -first}).log - std::log(2.0)};
      case Op::min: return choose(call(Op::less, sum(a, negative(b)).sign, 0.0), a, b);
      case Op::max: return choose(call(Op::less, sum(a, negative(b)).sign, 0.0), b, a);
      case Op::select: return choose(first, (*this)(f.arguments()[1]), b);
      default: return of_value(f);
    }
  }

  std::unordered_map<const void*, SignedLog> known_;
};

}  // namespace

SignedLog in_logarithms(const Formula& formula) { return Rewriter()(formula); }

}  // namespace equipart
