#pragma once

#include <petsctao.h>

#include "network/lagrangian.hpp"
#include "runtime/vectors.hpp"

namespace equipart {

/// Minimises a Lagrangian within bounds, by TAO's Newton method with a trust region. TAO sees the function
/// L(origin + scales z) / unit, whose Hessian in z should have a diagonal near 1. Its methods are collective.
class BoxNewton {
 public:
  using Vector = Lagrangian::Vector;

  struct Frame {
    Vector lower, upper, scales;
    Vector least_curvatures;  ///< in x, for the preconditioner
    double unit;
  };

  explicit BoxNewton(Lagrangian& function);

  /// Takes a few steps from x, and counts them. It stops once the root mean square of the gradient in z is
  /// under the tolerance. False if more steps would help.
  bool descend(Vector& x, const Frame& frame, double tolerance, int& steps);

 private:
  Vector point_at(Vec z) const;
  void write_scaled(const Vector& gradient, Vec scaled) const;

  void assemble_tridiagonal() const;

  static PetscErrorCode evaluate(Tao tao, Vec z, PetscReal* value, Vec gradient, void* self);
  static PetscErrorCode linearise(Tao tao, Vec z, Mat hessian, Mat preconditioner, void* self);
  static PetscErrorCode multiply(Mat hessian, Vec direction, Vec product);

  Lagrangian& function_;
  const Frame* frame_ = nullptr;
  Vector origin_;
  OwnedVec z_, lower_, upper_;
  Owned<Mat, MatDestroy> hessian_, tridiagonal_;
  Owned<Tao, TaoDestroy> tao_;
};

}  // namespace equipart
