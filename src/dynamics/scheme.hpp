#pragma once

#include "dynamics/setting.hpp"
#include "equipart/space/archive.hpp"

namespace equipart {

/// One kind of dynamics, as PETSc's TS drives it. Every method that is not const is collective. Those that
/// step may throw InputError, and then leave the state as it was.
class Scheme {
 public:
  explicit Scheme(Setting& setting) : setting_(setting), resource_(setting.take_start()) {}
  Scheme(const Scheme&) = delete;
  Scheme& operator=(const Scheme&) = delete;
  virtual ~Scheme() = default;

  /// The state. It may move to other memory when a step is accepted.
  const Field& resource() const { return resource_; }
  virtual const Field* momentum() const { return nullptr; }
  const Moment& moment() const { return moment_; }
  /// A field that has the sign of dS/dt, and grows with it.
  virtual const Field& heading() const = 0;
  virtual std::vector<double> multipliers(double time) = 0;
  /// Where the coordinates stand still: 0 at a steady state, and near 1 far from one.
  virtual double unrest() const { return moment_.appraisal.residual; }

  /// The error of a step goes as its length to this power.
  virtual int order() const = 0;
  virtual double first_step() const = 0;
  /// Computes a step of its own method aside, and returns the relative error. Nothing if the step cannot be
  /// solved.
  virtual std::optional<double> attempt(double time, double step) = 0;
  /// Makes the last attempt the state. False, with the state as it was, if that cannot be brought to its
  /// budgets.
  virtual bool accept() = 0;
  /// Renews what it holds of the forces, once p has jumped.
  virtual void feel_jump(double time) = 0;
  /// Saves or loads all that later steps depend on.
  virtual void keep(Archive& archive);

  // For PETSc's methods, whose state is this rank's S and then any momentum.

  /// The time derivative at any state. False if it is not defined there.
  virtual bool rate(double time, const double* state, double* derivative) = 0;
  /// Takes the state after a step, brought back to the bounds and budgets. False if it cannot be.
  virtual bool adopt(double time, double step, const double* state) = 0;

 protected:
  /// Copies this rank's S into `target`, within the bounds.
  void read_within_bounds(const double* state, Field& target) const;

  Setting& setting_;
  Field resource_;
  Moment moment_;
};

}  // namespace equipart
