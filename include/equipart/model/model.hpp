#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "equipart/space/field.hpp"

namespace equipart {

/// The name of the resource in formulas.
inline const std::string resource_name = "S";

/// Reads a formula in S and the coordinates of `dimension` axes. Throws InputError.
[[nodiscard]] Formula parse_site_formula(std::string_view text, int dimension = 3);

enum class Relation { equal, at_most, at_least };

/// The integral of f(S, x), held equal to, at most or at least a budget.
struct Constraint {
  Formula integrand;
  Relation relation = Relation::equal;
  double budget = 0;
  std::string text{};  ///< as typed, for messages

  /// Reads "integral(S^2) <= 1.2", or the same with its sides swapped. Throws InputError.
  static Constraint parse(std::string_view text, int dimension = 3);

  /// By how much `spent` breaks it.
  double excess(double spent) const;
  /// The same over the budget, or over `size`, the integral of |f|, if that is larger.
  double relative_excess(double spent, double size) const;
};

/// What is lost at an event, and what limits the resource. A benefit is a loss with its sign changed.
struct Model {
  Formula loss;
  std::vector<Constraint> constraints;
  Coefficient lower = 0;
  Coefficient upper = std::numeric_limits<double>::infinity();

  Model(Formula loss_formula, std::vector<Constraint> limits);
  /// Throws InputError if a text cannot be read.
  Model(std::string_view loss_text, const std::vector<std::string>& constraint_texts);

  bool has_inequality() const {
    return std::ranges::any_of(constraints,
                               [](const Constraint& c) { return c.relation != Relation::equal; });
  }

  /// Collective. Holds S at `value` wherever `region` is not zero, by making both bounds equal to it there.
  /// Throws InputError if the region is empty, or the value lies outside the bounds.
  void hold(const Field& region, const Coefficient& value);

  /// Collective. Throws InputError unless the bounds are in order and the formulas suit the measure.
  void validate(const Measure& measure) const;
};

}  // namespace equipart
