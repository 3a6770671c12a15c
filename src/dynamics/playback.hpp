#pragma once

#include "dynamics/scheme.hpp"

namespace equipart {

/// A resource that is known at all times, without stepping. Collective. Writes S at a time, and returns the
/// multipliers.
using KnownCourse = std::function<std::vector<double>(double time, Field& resource)>;

/// Steps along a course, so that it is recorded and monitored as any other dynamics is.
class Playback final : public Scheme {
 public:
  Playback(Setting& setting, KnownCourse course);

  const Field& heading() const override { return end_; }
  std::vector<double> multipliers(double /*time*/) override { return multipliers_; }

  int order() const override { return 1; }
  double first_step() const override { return INFINITY; }
  std::optional<double> attempt(double time, double step) override;
  bool accept() override;
  void feel_jump(double time) override;
  bool rate(double time, const double* state, double* derivative) override;
  bool adopt(double time, double step, const double* state) override;
  void keep(Archive& archive) override;

 private:
  KnownCourse course_;
  Field end_;
  std::vector<double> multipliers_;
  double time_ = 0, step_ = 0;
};

}  // namespace equipart
