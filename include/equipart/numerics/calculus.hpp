#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "equipart/numerics/formula.hpp"

namespace equipart {

/// The symbolic derivative. Comparisons, sign, floor and ceil count as constant.
[[nodiscard]] Formula derivative(const Formula& formula, std::string_view variable);

/// `formula` with `replacement` in place of `variable`.
[[nodiscard]] Formula substitute(const Formula& formula, std::string_view variable,
                                 const Formula& replacement);

/// coefficient * variable^exponent, where the coefficient is free of the variable.
struct Monomial {
  Formula coefficient;
  double exponent = 0;
};

/// The monomial that `formula` equals for positive values of `variable`, if its form shows one.
[[nodiscard]] std::optional<Monomial> as_monomial(const Formula& formula, std::string_view variable);

/// Values of `variable` at which abs, sign, min, max or a comparison, of terms linear in it, changes branch.
[[nodiscard]] std::vector<Formula> kinks(const Formula& formula, std::string_view variable);

}  // namespace equipart
