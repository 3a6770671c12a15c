#pragma once

#include <petscts.h>

#include "dynamics/scheme.hpp"
#include "equipart/runtime/comm.hpp"
#include "runtime/vectors.hpp"

namespace equipart {

/// Drives a Scheme with PETSc's TS. The scheme's own method is the TS type "equipart", which is the default,
/// so -ts_type, -ts_monitor, -ts_adapt_type and -log_view all apply. Every method but `time` is collective.
class TimeStepper {
 public:
  struct Cause {
    std::string text;
    bool is_numerical = true;  ///< rather than a limit or an input
  };

  TimeStepper(Scheme& scheme, const Setting& setting);
  TimeStepper(const TimeStepper&) = delete;
  TimeStepper& operator=(const TimeStepper&) = delete;
  ~TimeStepper();

  double time() const { return time_; }
  int steps() const;
  int rejected_steps() const;

  /// Takes one step of at most `max_step`, which ends at `limit` or before. If it cannot, the state is as it
  /// was, and the cause is returned.
  std::optional<Cause> step_towards(double limit, double max_step);
  /// Sets the time to one that differs from it only by rounding, and restarts.
  void skip_to(double time);

  /// Takes up the scheme's state afresh, and forgets the earlier steps.
  void restart();

  /// Saves or loads the step and the counts, after the scheme.
  void keep(Archive& archive);

 private:
  static PetscErrorCode create_own_type(TS ts);
  static PetscErrorCode own_step(TS ts);
  static PetscErrorCode own_error(TS ts, NormType type, PetscInt* order, PetscReal* error);
  static PetscErrorCode right_side(TS ts, PetscReal time, Vec state, Vec derivative, void* self);
  static PetscErrorCode check_stage(TSAdapt adapt, TS ts, PetscReal time, Vec state, PetscBool* accept);
  static TimeStepper& of(TS ts);

  bool try_step(TS ts, int rejections);
  bool adopt_step(double time, double step);
  void follow_state();
  bool uses_own_type() const;

  Comm comm_;
  Scheme& scheme_;
  OwnedVec state_;  // S in place for the own type; for the others a copy, with any momentum
  Owned<TS, TSDestroy> ts_;
  double longest_step_;
  std::optional<std::string> refusal_;  // an InputError, which must not pass through PETSc
  double time_ = 0;
  double error_ = 0;
  double growth_limit_ = 10;
  bool undefined_rate_ = false;
};

}  // namespace equipart
