#pragma once

#include "dynamics/remap.hpp"

namespace equipart {

/// Carries fields with the moving coordinates. Every method that is not const is collective, and throws
/// InputError if the velocity is not finite or crosses a wall.
class Advection {
 public:
  /// Surveys the velocity up to `horizon`.
  Advection(const Motion& motion, double horizon, const Field& density, double tolerance);

  /// The rate at which the motion changes what a site meets: by its shear, its own change, and that of p
  /// along a path.
  double pace() const { return pace_; }
  /// The step whose error (h pace)^2 / 12 is the tolerance, or else that in which the fastest site crosses
  /// one cell, below which the grid's error is the larger.
  double longest_step() const { return longest_step_; }

  /// That step for the velocity between `start` and `end` alone, if it is much shorter. It surveys the
  /// velocity there, which may have a pulse that the first survey did not sample.
  double compute_max_step(double start, double end, const Field& density);

  void carry(double time, double step, Field& field, Form form);
  /// -g . grad q, or in flux form -div(g q), as the same scheme gives it.
  void rate(double time, const Field& field, Form form, Field& result);

 private:
  struct Survey {
    double top_speed, pace, max_step;
  };

  Survey survey_velocity(std::span<const double> times, double duration, const Field& density);
  void make_room(int reach);
  void sweep(double step, int substeps, const Field& field, Form form, Field& result);
  double area_factor(int row, Form form) const {
    return form == Form::flux ? grid_.geometry().area_scale(row) : 1;
  }
  void write_inside(Range i, int j, int k, const double* values, Form form, Field& result) const;

  Motion motion_;
  Grid grid_;
  double tolerance_;
  FaceVelocity velocity_;
  std::vector<std::size_t> first_run_;  // of each owned row, and one past the last
  std::array<Block<double>, 2> blocks_;
  double reach_ = 0;  // the most cells that a face may travel in one sweep
  int halo_ = 0;
  double pace_ = 0, longest_step_ = 0;
  double mean_square_speed_ = 0;                    // the greatest of the first survey
  double surveyed_time_ = -1, local_max_step_ = 0;  // of the last call of compute_max_step
};

}  // namespace equipart
