#pragma once

#include <numeric>

#include "equipart/network/generators.hpp"
#include "equipart/network/special_models.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart::test {

using Values = std::vector<double>;

inline Values shares(Values values) {
  const double sum = std::reduce(values.begin(), values.end());
  for (double& value : values) value /= sum;
  return values;
}

inline Values draws(int count, double low, double high, std::uint64_t seed) {
  Random random(seed);
  Values values(count);
  std::ranges::generate(values, [&] { return std::lerp(low, high, random.uniform()); });
  return values;
}

/// Two components, with tied paths in the larger.
inline Network ten_nodes() {
  return {Graph(10, {{0, 1}, {1, 2}, {0, 3}, {1, 4}, {2, 5}, {3, 4}, {4, 5}, {5, 6}, {6, 7}, {8, 9}}),
          {{"p", shares({20, 1, 2, 9, 3, 1, 1, 2, 6, 5})}},
          {{"p", Values(10, 1)}}};
}

inline Network six_nodes() {
  return {Graph(6, {{0, 1}, {0, 2}, {1, 2}, {2, 3}, {3, 4}, {3, 5}}),
          {{"gamma", {0.5, 1, 2, 1.5, 0.25, 3}}},
          {{"p", shares({4, 1, 2, 5, 1, 3})}}};
}

}  // namespace equipart::test
