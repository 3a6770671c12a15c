#pragma once

#include <limits>

namespace equipart {

/// The careful search for a local minimum of one site's function, from its slope and curvature. It takes
/// Newton steps while they shrink, tries a bound before it halves the bracket, and halves geometrically
/// across decades.
class Bracket {
 public:
  enum class State { searching, found, unbounded };

  Bracket() = default;
  /// `scale` is a typical size of S, for leaving 0. `tolerance` is the relative size of a last Newton step.
  Bracket(double start, double lower, double upper, double scale, double tolerance)
      : point_(start), low_(lower), high_(upper), scale_(scale), tolerance_(tolerance) {}

  double point() const { return point_; }
  /// Once found: 1 / curvature, or 0 on a bound or a kink.
  double give() const { return give_; }

  /// Takes the slope and the curvature at point(), and moves it.
  State update(double slope, double curvature);

 private:
  double middle();

  double point_ = 0, low_ = 0, high_ = 0, scale_ = 1, tolerance_ = 0;
  bool low_tried_ = false, high_tried_ = false;
  double last_defined_ = std::numeric_limits<double>::quiet_NaN();
  double last_step_ = std::numeric_limits<double>::infinity();
  double leap_ = 2;
  double give_ = 0;
};

}  // namespace equipart
