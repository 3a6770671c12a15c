#pragma once

#include <algorithm>
#include <limits>
#include <ranges>
#include <type_traits>

#include "equipart/numerics/random.hpp"

/// Moves for `anneal`. A state is a vector or array of numbers, or a matrix as a vector of such rows.
namespace equipart::moves {

/// A random entry, of a state that has one.
template <class State>
decltype(auto) any_entry(State& state, Random& random) {
  const auto index = random.below(std::size(state));
  if constexpr (std::ranges::range<std::ranges::range_value_t<State>>) {
    return any_entry(state[index], random);
  } else {
    return state[index];
  }
}

/// Normal steps, whose deviation is spread evenly in its logarithm, so that some suit every temperature.
struct StepSize {
  double largest = 1;
  double smallest = 1e-4 * largest;

  double draw(Random& random) const {
    const double deviation = largest * std::pow(smallest / largest, random.uniform());
    return deviation * random.normal();
  }
};

/// Shifts up to `most_entries` real entries. One that would pass a bound stops on it.
struct Shift {
  StepSize step{};
  double lower = -std::numeric_limits<double>::infinity(), upper = std::numeric_limits<double>::infinity();
  int most_entries = 2;

  void operator()(auto& state, Random& random) const {
    for (int n = random.below(most_entries); n >= 0; --n) {
      auto& entry = any_entry(state, random);
      entry = std::clamp(entry + step.draw(random), lower, upper);
    }
  }
};

/// Moves an amount from one real entry to another, as far as the bounds allow, and so keeps a budget.
struct Transfer {
  StepSize step{};
  double lower = 0, upper = std::numeric_limits<double>::infinity();

  void operator()(auto& state, Random& random) const {
    auto& giver = any_entry(state, random);
    auto& taker = any_entry(state, random);
    if (&giver == &taker) return;
    const double amount = std::min({std::abs(step.draw(random)), giver - lower, upper - taker});
    giver = std::max(giver - amount, lower);
    taker = std::min(taker + amount, upper);
  }
};

/// Raises or lowers up to `most_entries` whole entries by 1 to `reach`, within the bounds.
struct Hop {
  int reach = 1;
  std::int64_t lower = std::numeric_limits<int>::min(), upper = std::numeric_limits<int>::max();
  int most_entries = 2;

  void operator()(auto& state, Random& random) const {
    for (int n = random.below(most_entries); n >= 0; --n) {
      auto& entry = any_entry(state, random);
      const std::int64_t hop = random.below(2 * std::int64_t{reach}) - reach;
      entry = std::clamp<std::int64_t>(entry + hop + (hop >= 0 ? 1 : 0), lower, upper);
    }
  }
};

/// Flips up to `most_entries` bits.
struct Flip {
  int most_entries = 2;

  void operator()(auto& state, Random& random) const {
    for (int n = random.below(most_entries); n >= 0; --n) {
      auto&& entry = any_entry(state, random);
      entry = !entry;
    }
  }
};

}  // namespace equipart::moves
