#pragma once

#include "dynamics/explicit_sweep.hpp"
#include "dynamics/projection.hpp"
#include "dynamics/scheme.hpp"

namespace equipart {

/// The damped Hamiltonian field, for alpha above 1.
///
/// Sites feel each other only through the multipliers, which are smooth however fast some sites swing. So a
/// step foresees the multipliers, lets each site move on its own, and projects the result onto the
/// constraints. The projection shows what the multipliers really were, and its size gives the error. In
/// moving coordinates the fields are carried between two half steps.
class Hamiltonian final : public Scheme {
 public:
  /// Throws InputError if the force is not finite at the start, or the given momentum would break a budget.
  explicit Hamiltonian(Setting& setting);

  const Field* momentum() const override { return &momentum_; }
  const Field& heading() const override { return momentum_; }
  std::vector<double> multipliers(double time) override;
  double unrest() const override;

  int order() const override { return 5; }
  double first_step() const override;
  std::optional<double> attempt(double time, double step) override;
  bool accept() override;
  void feel_jump(double time) override;
  void keep(Archive& archive) override;
  bool rate(double time, const double* state, double* derivative) override;
  bool adopt(double time, double step, const double* state) override;

 private:
  MotionScales prepare_start();
  Drive drive_for(double time, double step);
  std::optional<MotionSums<double>> move_sites(const Drive& drive);
  double error_of_density(const Drive& drive) const;
  Moment moment_at_end(double time);
  void take_end(Moment end);
  bool keep_energy(Moment& end);
  double conserved_energy(const Moment& moment);
  double typical_momentum(double kinetic_energy) const;
  std::optional<Projection::Outcome> read_state(double time, const double* momentum);

  Field momentum_, end_resource_, end_momentum_, give_;
  std::vector<Forecast> forecasts_;
  Projection projection_;
  MotionScales scales_;
  ExplicitSweep sweep_;
  TermProgram rate_program_;
  bool frictionless_;
  double energy_ = 0;  // that must not be passed
  int energy_retries_ = 0;
  bool has_started_ = false;  // to move in earnest
  double last_error_ = 0, last_step_ = 1;

  // Of the last attempt:
  double time_ = 0, step_ = 0, step_transport_ = 0, end_kinetic_energy_ = 0;
  double error_ = 0, kicked_ = 0, compliance_ = INFINITY;
  double seen_at_ = 0;  // when the multipliers had the values seen
  std::vector<double> seen_;
  bool lost_energy_ = false;
};

}  // namespace equipart
