#pragma once

#include <algorithm>
#include <cmath>

#include "numerics/root.hpp"

namespace equipart::learning {

/// Where a monotone function, which is not positive at `inside` and positive at `outside`, lies between
/// -tolerance and 0; or else the nearest place found where it is not positive. It is the Illinois method,
/// with a bisection now and then. Its arithmetic rounds alike on every instruction set, so `function` may be
/// collective.
template <class Function>
double find_crossing(const Function& function, Probe inside, Probe outside, double tolerance) {
  if (inside.value >= -tolerance) return inside.at;
  inside.value += tolerance / 2;
  outside.value += tolerance / 2;
  const Probe* last_moved = nullptr;
  for (int trial = 1; trial <= 200 && std::abs(outside.at - inside.at) > 1e-15 * inside.at; ++trial) {
    const double share = trial % 4 == 0 ? 0.5 : inside.value / (inside.value - outside.value);
    const double at = std::fma(share, outside.at - inside.at, inside.at),
                 value = function(at) + tolerance / 2;
    if (std::abs(value) <= tolerance / 2) return at;
    Probe &moved = value < 0 ? inside : outside, &other = value < 0 ? outside : inside;
    moved = {at, value};
    if (&moved == last_moved) other.value /= 2;
    last_moved = &moved;
  }
  return inside.at;
}

}  // namespace equipart::learning
