#pragma once

#include "network/box_newton.hpp"

namespace equipart {

/// The method of multipliers. Each round scales the unknowns by the curvature, descends, and corrects the
/// multipliers, which are kept from one solve to the next. Its methods are collective.
class MultiplierMethod {
 public:
  using Vector = Lagrangian::Vector;

  /// `start` shows whether the function is finite on the lower bounds. Throws InputError if it is not finite
  /// there.
  MultiplierMethod(Lagrangian& function, const Vector& start);

  /// Leaves the function at the x that it reaches.
  SolveReport minimise(Vector& x, double tolerance, const Progress& progress = ignore_progress);
  /// After that: whether the function curves downwards along some direction that the bounds leave free.
  bool is_saddle(const Vector& x);

 private:
  /// Sets the frame and the penalties for x, and gives its distance from a stationary point, relative to its
  /// size.
  double survey(const Vector& x);
  double worst_excess(const Lagrangian::Row** worst = nullptr) const;

  Lagrangian& function_;
  const Unknowns& unknowns_;
  BoxNewton newton_;
  std::array<bool, 2> shuns_lower_{};  // on the nodes, and on the edges
  BoxNewton::Frame frame_;
  double severity_ = 0;  // the curvature that a penalty adds, over the function's own
  Vector row_sizes_;
};

}  // namespace equipart
