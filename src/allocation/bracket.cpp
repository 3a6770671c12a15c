#include "allocation/bracket.hpp"

#include <algorithm>
#include <cmath>

namespace equipart {
namespace {

constexpr double largest_resource = 1e120;
constexpr double smallest_resource = 1e-280;

}  // namespace

Bracket::State Bracket::update(double slope, double curvature) {
  const bool moved = !std::isnan(last_defined_);
  if (std::isnan(slope) && !moved) return State::unbounded;
  // A slope that is not a number, or has underflowed on the way out, keeps no sign of its own.
  const bool faded =
      slope == 0 && curvature == 0 && moved && std::isinf(point_ > last_defined_ ? high_ : low_);
  if (faded) return State::unbounded;
  if (slope == 0 && !(curvature < 0)) {
    give_ = curvature > 0 ? 1 / curvature : 0;
    return State::found;
  }
  const bool past =
      std::isnan(slope) ? point_ > last_defined_ : (slope > 0 || (slope == 0 && point_ == high_));
  (past ? high_ : low_) = point_;
  (past ? high_tried_ : low_tried_) = true;
  if (!std::isnan(slope)) last_defined_ = point_;
  if (high_ - low_ <= 4e-16 * std::abs(point_) + smallest_resource) {
    point_ = last_defined_;
    return State::found;
  }

  const double step = slope / curvature, newton = point_ - step;
  const bool usable = curvature > 0 && std::isfinite(curvature) && low_ <= newton && newton <= high_;
  if (usable && std::abs(step) <= tolerance_ * std::abs(point_)) {
    point_ = newton;
    give_ = 1 / curvature;
    return State::found;
  }
  if (usable && std::abs(step) < 0.6 * last_step_ && low_ < newton && newton < high_) {
    last_step_ = std::abs(step);
    point_ = newton;
  } else {
    last_step_ = INFINITY;
    const double far = past ? low_ : high_;
    point_ = !(past ? low_tried_ : high_tried_) && std::isfinite(far) ? far : middle();
  }
  return std::abs(point_) > largest_resource ? State::unbounded : State::searching;
}

double Bracket::middle() {
  if (low_ < 0 && high_ > 0 && (std::isinf(low_) || std::isinf(high_))) return 0;
  const double near = std::min(std::abs(low_), std::abs(high_)),
               far = std::max(std::abs(low_), std::abs(high_));
  if ((low_ < 0 && high_ > 0) || far <= 4 * near) return low_ + (high_ - low_) / 2;
  const double sign = high_ > 0 ? 1 : -1;
  if (near > 0 && std::isfinite(far)) return sign * std::sqrt(near) * std::sqrt(far);
  if (near == 0 && std::isinf(far)) return sign * scale_;
  leap_ = std::min(leap_ * leap_, 1e30);
  return sign * (near == 0 ? far / leap_ : near * leap_);
}

}  // namespace equipart
