#pragma once

#include "dynamics/esdirk.hpp"
#include "dynamics/implicit_flow.hpp"

namespace equipart {

/// The gradient flow in coordinates that stand still, by a diagonally implicit method of fourth order.
class GradientFlow final : public ImplicitFlow {
 public:
  explicit GradientFlow(Setting& setting)
      : ImplicitFlow(setting, esdirk::times, setting.options().tolerance) {}

  int order() const override { return esdirk::order; }
  std::optional<double> attempt(double time, double step) override;

 private:
  bool refine_end() override;
  template <int stage>
  void begin_stage(std::size_t first, int count, Batch& guess);
  Pose pose_of(int stage);
  double finish_step();
};

}  // namespace equipart
