#pragma once

#include <cmath>

#include "space/integration.hpp"

namespace equipart {

/// The transport cost |v|^alpha / alpha, whose slope is the momentum: v = sign(Pi) |Pi|^q with q = 1 / (alpha
/// - 1).
class Kinetics {
 public:
  using Doubles = simd::Doubles;

  explicit Kinetics(double alpha) : alpha_(alpha), exponent_(1 / (alpha - 1)), per_alpha_(1 / alpha) {}

  double alpha() const { return alpha_; }
  bool is_linear() const { return alpha_ == 2; }

  /// Runs kernel(kinetics) on vector instructions. For alpha = 2 the compiler then sees that there are no
  /// powers to take.
  template <class Kernel>
  void fused(const Kernel& kernel) const {
    if (is_linear()) return simd::fused([&] { kernel(Kinetics(2)); });
    simd::fused([&] { kernel(Kinetics(*this)); });
  }

  /// v / Pi
  Doubles mobility(Doubles momentum) const {
    if (is_linear()) return simd::splat(1.0);
    return exponent_ == 2 ? simd::abs(momentum) : simd::power(simd::abs(momentum), exponent_ - 1);
  }
  Doubles velocity(Doubles momentum) const { return is_linear() ? momentum : momentum * mobility(momentum); }
  /// w = dv/dPi, from the mobility.
  Doubles compliance(Doubles mobility) const { return exponent_ * mobility; }
  /// The kinetic energy over Pi v, and the transport cost over it.
  double energy_share() const { return 1 - per_alpha_; }

  Doubles transport(Doubles velocity) const {
    const Doubles speed = simd::abs(velocity);
    return per_alpha_ * (is_linear()
                             ? speed * speed
                             : (exponent_ == 2 ? speed * simd::sqrt(speed) : simd::power(speed, alpha_)));
  }

  /// v(Pi) is not smooth at rest unless it is linear. This is the error in the mean of v, over a step in
  /// which it changes sign, that an embedded method does not see.
  Doubles unseen_error(Doubles first, Doubles last) const {
    if (is_linear()) return Doubles{};
    return first * last <= 0 ? 0.01 * simd::abs(last - first) : Doubles{};
  }

  /// The mean transport cost over a step, by Simpson's rule, from v at its ends and its mean.
  Doubles mean_transport(Doubles first, Doubles mean, Doubles last) const {
    return (transport(first) + 4 * transport(1.5 * mean - 0.25 * (first + last)) + transport(last)) *
           (1.0 / 6);
  }

 private:
  double alpha_, exponent_, per_alpha_;
};

/// Collective. int |v|^alpha / alpha on the straight way between two states.
inline double transport_between(const Kinetics& kinetics, const Field& start, const Field& end, double step) {
  return integral_of([=](auto from, auto to) { return kinetics.transport((to - from) * (1 / step)); }, start,
                     end);
}

}  // namespace equipart
