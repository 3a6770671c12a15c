#include "dynamics/playback.hpp"

namespace equipart {

Playback::Playback(Setting& setting, KnownCourse course)
    : Scheme(setting),
      course_(std::move(course)),
      end_(setting.new_field()),
      multipliers_(course_(0, resource_)) {
  moment_.appraisal = setting.appraise(0, resource_, multipliers_);
}

std::optional<double> Playback::attempt(double time, double step) {
  time_ = time;
  step_ = step;
  return 0;
}

bool Playback::accept() {
  multipliers_ = course_(time_ + step_, end_);
  // To keep to its course in moving coordinates, S must also undo their drift.
  const Field* drift = setting_.drift(time_ + step_, end_);
  const auto against_drift = [kinetics = setting_.kinetics(), step = step_](auto from, auto to,
                                                                            auto carried) {
    return kinetics.transport((to - from) / step - carried);
  };
  const double transport = drift != nullptr ? integral_of(against_drift, resource_, end_, *drift)
                                            : transport_between(setting_.kinetics(), resource_, end_, step_);
  moment_ = {.appraisal = setting_.appraise(time_ + step_, end_, multipliers_),
             .kinetic_energy = (setting_.options().alpha - 1) * transport,
             .transport_cost = moment_.transport_cost + step_ * transport};
  std::swap(resource_, end_);
  return true;
}

/// Only a field with alpha = 1 gets here, and its jump costs the same however quick it is.
void Playback::feel_jump(double time) {
  multipliers_ = course_(time, end_);
  moment_.appraisal = setting_.appraise(time, end_, multipliers_);
  moment_.transport_cost += transport_between(setting_.kinetics(), resource_, end_, 1);
  std::swap(resource_, end_);
}

/// PETSc's methods have nothing to integrate: they only choose the times.
bool Playback::rate(double /*time*/, const double* /*state*/, double* derivative) {
  std::fill_n(derivative, resource_.size(), 0);
  return true;
}

bool Playback::adopt(double time, double step, const double* /*state*/) {
  return attempt(time - step, step) && accept();
}

void Playback::keep(Archive& archive) {
  Scheme::keep(archive);
  archive.numbers("multipliers", multipliers_);
}

}  // namespace equipart
