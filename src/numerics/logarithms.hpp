#pragma once

#include "equipart/numerics/formula.hpp"

namespace equipart {

/// The number sign * exp(log). Zero has the log -inf.
struct SignedLog {
  Formula sign, log;
};

/// Rewrites a formula so that its exponentials, powers, products and sums neither underflow nor overflow.
[[nodiscard]] SignedLog in_logarithms(const Formula& formula);

}  // namespace equipart
