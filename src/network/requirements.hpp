#pragma once

#include <cmath>
#include <span>

#include "equipart/runtime/error.hpp"

namespace equipart {

/// What each of some values must be.
struct Requirement {
  const char* words;
  bool (*holds)(double value);
};

inline constexpr Requirement finite_value{"finite", [](double value) { return std::isfinite(value); }};
inline constexpr Requirement not_negative{"finite and not negative",
                                          [](double value) { return std::isfinite(value) && value >= 0; }};
inline constexpr Requirement positive{"finite and positive",
                                      [](double value) { return std::isfinite(value) && value > 0; }};

/// Throws InputError unless there are `count` values, and each meets the requirement.
inline void require_each(std::span<const double> values, int count, std::string_view what,
                         Requirement requirement) {
  if (std::ssize(values) != count)
    throw InputError("{} has {} entries, but needs {}", what, values.size(), count);
  for (int n = 0; n < count; ++n) {
    if (!requirement.holds(values[n]))
      throw InputError("{} is {} at entry {}; it must be {}", what, values[n], n, requirement.words);
  }
}

}  // namespace equipart
