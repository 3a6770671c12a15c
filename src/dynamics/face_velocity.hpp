#pragma once

#include "equipart/dynamics/evolution.hpp"

namespace equipart {

/// How far the faces across one axis come in a step h, in cells: h speed - h^2 bend / 2.
struct FaceMotion {
  Block<float> speed, bend;  // their rows are padded with zeros to whole packs
  double top_speed = 0, top_bend = 0;
  double speed_jump = 0, bend_jump = 0;  // the largest difference across a cell

  double farthest(double step) const { return step * (top_speed + step / 2 * top_bend); }
  double most_stretch(double step) const { return step * (speed_jump + step / 2 * bend_jump); }
};

/// The velocity g on the faces of this rank's cells.
///
/// Fields are carried along x, then y, then z. The bend of axis a is the sum over b of +-g_b dg_a/dx_b, with
/// a minus for the axes still to come, which makes the three sweeps together follow the paths to second
/// order.
class FaceVelocity {
 public:
  /// Collective.
  explicit FaceVelocity(const Motion& motion);

  /// Collective. Throws InputError if g is not finite then, or crosses a side of a grid that has no mask.
  void set_time(double time);

  bool changes() const { return changes_; }
  /// The axes along which anything moves.
  const std::vector<int>& axes() const { return axes_; }
  const FaceMotion& across(int axis) const { return faces_[axis]; }
  /// In cells for each unit of time.
  double top_speed() const { return std::ranges::max_element(faces_, {}, &FaceMotion::top_speed)->top_speed; }

 private:
  void evaluate(int axis, double time);
  void close_sides(int axis, double time);
  void measure_extremes(int axis);
  std::string describe_face(int axis, const Triple& face) const;

  Grid grid_;
  Block<float> inside_;
  std::vector<Program> programs_;  // the speed and the bend of each axis
  std::vector<int> axes_;
  std::array<FaceMotion, 3> faces_;
  bool changes_ = false;
  std::optional<double> time_;
};

/// The slots of a Program for a velocity: x, y, z and t.
std::vector<std::string> space_and_time();

/// Collective. 1 inside the mask and 0 elsewhere, on the owned cells and `width` layers around them.
Block<float> inside_flags(const Grid& grid, int width);

}  // namespace equipart
