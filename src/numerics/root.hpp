#pragma once

#include <cmath>

namespace equipart {

/// A function's value at one place.
struct Probe {
  double at, value;
};

/// The root between two probes of opposite sign, by false position with the Illinois rule and a bisection now
/// and then. It ends once a step would be no longer than `resolution`.
template <class Function>
double root_between(const Function& f, Probe a, Probe b, double resolution = 0) {
  for (int step = 0; step < 100 && b.value != 0 && std::abs(a.at - b.at) > 1e-15 * std::abs(b.at); ++step) {
    const double secant = (a.at * b.value - b.at * a.value) / (b.value - a.value);
    if (std::abs(secant - b.at) <= resolution) return secant;
    const double at = std::isfinite(secant) && step % 4 != 3 ? secant : (a.at + b.at) / 2;
    const Probe next{at, f(at)};
    a = (next.value > 0) != (b.value > 0) ? b : Probe{a.at, a.value / 2};
    b = next;
  }
  return b.at;
}

}  // namespace equipart
