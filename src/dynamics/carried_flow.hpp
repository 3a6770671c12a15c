#pragma once

#include "dynamics/implicit_flow.hpp"

namespace equipart {

/// The gradient flow in moving coordinates, by the trapezoid rule along their paths:
///
///     S(t + h) = carried(S + a v) + (h - a) v(t + h),   a = h / (2 + z + d),   z = h phi'' / k.
///
/// It is of second order, and this a makes it L-stable. The multipliers would still zigzag after a site has
/// met a bound, so d is the relative change of the size of v in the last step.
class CarriedFlow final : public ImplicitFlow {
 public:
  explicit CarriedFlow(Setting& setting);

  int order() const override { return 2; }
  std::optional<double> attempt(double time, double step) override;
  bool accept() override;
  void feel_jump(double time) override;
  void keep(Archive& archive) override;

 private:
  /// What is measured of v at one time.
  struct Activity {
    double speed;      ///< the root mean square of v relative to S
    double transport;  ///< int |v|^alpha / alpha
  };

  bool refine_end() override;
  void measure_activity();
  bool solve_end(bool exact);
  void finish_step();
  simd::Doubles explicit_part(std::size_t site) const {
    return step_ / (2 + damping_ + step_ * simd::load(relaxation_.data() + site));
  }

  Field relaxation_, end_relaxation_;  // phi'' / k, which is as good as infinite on a bound
  Activity activity_{}, end_activity_{};
  double damping_ = 0;
};

}  // namespace equipart
