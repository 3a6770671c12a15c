#pragma once

#include "app/checkpoints.hpp"
#include "equipart/runtime/progress.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart {

/// Thrown on every rank once a run has stopped early.
class Stopped : public Error {
 public:
  Stopped(const std::string& message, bool has_saved_work)
      : Error(message), has_saved_work_(has_saved_work) {}

  /// Whether a checkpoint holds work of this run, so that the next one gets further.
  bool has_saved_work() const { return has_saved_work_; }

 private:
  bool has_saved_work_;
};

/// Gives every solver its progress line, its checkpoints, and its answer to signals and the wall-time limit.
/// Every method is collective, and may throw Stopped.
class RunLoop {
 public:
  /// Throws InputError if [checkpoint] is not valid.
  RunLoop(Run& run, Checkpoints& checkpoints);

  /// Loads the solver if the run is resumed, and steps it to its end, timed as solving.
  /// `grid` is that of the fields that it keeps, or null if it keeps none.
  void run(const std::string& label, const Grid* grid, LongSolver& solver, bool saves_at_end = false);

  /// For a solve of a few passes, which is quicker to repeat than to save: shows its progress, and stops it.
  /// A checkpoint with a solver's state stays; otherwise one is saved that holds only the problem. `finished`
  /// is a solver without fields that `run` has completed, and is saved at a stop. The result is valid while
  /// they live.
  Progress watching(ProgressLine& line, LongSolver* finished = nullptr);

  /// Call it before a solve that precedes a solver with checkpoints. If that solve takes under a second, it
  /// is not stopped, and so each run gets to save some work.
  void defer_stops() { stops_deferred_until_ = run_.total_seconds() + 1; }

 private:
  enum Due { nothing, fingerprint, checkpoint, wall_time, first_signal };

  int agree_on_what_is_due();
  void save(const Grid* grid, LongSolver& solver);
  [[noreturn]] void stop(int due) const;

  Run& run_;
  Checkpoints& checkpoints_;
  double interval_, wall_time_;
  double last_save_, last_step_end_, longest_step_ = 0, stops_deferred_until_ = 0;  // seconds
  bool has_unsaved_steps_ = false, has_saved_work_ = false;
};

}  // namespace equipart
