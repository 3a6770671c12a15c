#include "dynamics/time_stepper.hpp"

#include <petsc/private/tsimpl.h>

#include <cmath>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr const char* own_type = "equipart";
constexpr int most_rejections = 40;  // in a row

/// Runs a PETSc call whose failure comes from the user's options, and so happens on every rank.
template <class Call>
void check_options(const Call& call) {
  std::string message;
  const auto keep_first = [](MPI_Comm, int, const char*, const char*, PetscErrorCode code,
                             PetscErrorType type, const char* text, void* first) {
    if (type == PETSC_ERROR_INITIAL && text != nullptr) *static_cast<std::string*>(first) = text;
    return code;
  };
  check(PetscPushErrorHandler(keep_first, &message));
  const PetscErrorCode code = call();
  check(PetscPopErrorHandler());
  if (code != 0) throw InputError("PETSc refuses its options: {}", message);
}

/// False if `work` is, or if it throws an InputError, whose message is then kept.
template <class Work>
bool keeping_refusal(std::optional<std::string>& refusal, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    refusal = error.what();
    return false;
  }
}

}  // namespace

TimeStepper::TimeStepper(Scheme& scheme, const Setting& setting)
    : comm_(setting.measure().comm()), scheme_(scheme), longest_step_(setting.longest_step()) {
  const Measure& measure = setting.measure();
  const double tolerance = setting.options().tolerance,
               first_step = std::min({scheme.first_step(), longest_step_, 1e100});
  check(TSRegister(own_type, create_own_type));
  check(TSCreate(measure.comm().get(), ts_.out()));
  TS ts = ts_.get();
  Owned<DM, DMDestroy> layout;
  if (scheme.momentum() == nullptr && measure.dm() != nullptr) {
    // TS keeps its callbacks in the DM, so each one needs a copy of its own.
    check(DMClone(measure.dm(), layout.out()));
    check(TSSetDM(ts, layout.get()));
  }

  check(TSSetApplicationContext(ts, this));
  check(TSSetRHSFunction(ts, nullptr, right_side, this));
  check(TSSetType(ts, own_type));
  check(TSSetTimeStep(ts, first_step));
  check(TSSetMaxTime(ts, PETSC_MAX_REAL / 4));
  check(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
  check(TSSetTolerances(ts, tolerance * setting.floor(), nullptr, tolerance, nullptr));
  check(TSSetMaxStepRejections(ts, most_rejections));
  check(TSSetMaxSNESFailures(ts, PETSC_MAX_INT));
  check(TSSetErrorIfStepFails(ts, PETSC_FALSE));
  TSAdapt adapt = nullptr;
  check(TSGetAdapt(ts, &adapt));
  check(TSAdaptSetStepLimits(adapt, 1e-14 * std::min(first_step, setting.options().horizon.value_or(1)),
                             PETSC_MAX_REAL / 4));
  check(TSAdaptSetCheckStage(adapt, check_stage));
  SNES snes = nullptr;
  check(TSGetSNES(ts, &snes));
  check(SNESSetUseMatrixFree(snes, PETSC_FALSE, PETSC_TRUE));  // the multipliers make the Jacobian dense
  check_options([&] { return TSSetFromOptions(ts); });

  const auto sites = static_cast<PetscInt>(measure.size());
  if (layout.get() != nullptr) {
    check(DMCreateGlobalVector(layout.get(), state_.out()));
  } else if (uses_own_type()) {
    check(VecCreateMPIWithArray(measure.comm().get(), 1, sites, PETSC_DECIDE, nullptr, state_.out()));
  } else {
    check(VecCreateMPI(measure.comm().get(), (scheme.momentum() != nullptr ? 2 : 1) * sites, PETSC_DECIDE,
                       state_.out()));
  }
  if (uses_own_type()) check(VecPlaceArray(state_.get(), scheme.resource().data()));
  follow_state();
  check(TSSetSolution(ts, state_.get()));
  check_options([&] { return TSSetUp(ts); });
  check(TSMonitor(ts, 0, 0, state_.get()));
}

TimeStepper::~TimeStepper() {
  check(TSViewFromOptions(ts_.get(), nullptr, "-ts_view"));
  if (uses_own_type()) check(VecResetArray(state_.get()));
}

int TimeStepper::steps() const { return static_cast<int>(ts_.get()->steps); }
int TimeStepper::rejected_steps() const { return static_cast<int>(ts_.get()->reject); }
bool TimeStepper::uses_own_type() const { return ts_.get()->ops->step == own_step; }

TimeStepper& TimeStepper::of(TS ts) {
  TimeStepper* self = nullptr;
  check(TSGetApplicationContext(ts, static_cast<void*>(&self)));
  return *self;
}

void TimeStepper::follow_state() {
  if (uses_own_type()) {
    check(VecResetArray(state_.get()));
    return check(VecPlaceArray(state_.get(), scheme_.resource().data()));
  }
  const Writing values(state_.get());
  double* rest = std::ranges::copy(scheme_.resource(), values.data()).out;
  if (scheme_.momentum() != nullptr) std::ranges::copy(*scheme_.momentum(), rest);
}

bool TimeStepper::adopt_step(double time, double step) {
  const bool adopted =
      keeping_refusal(refusal_, [&] { return scheme_.adopt(time, step, Reading(state_.get()).data()); });
  follow_state();
  // The projection has changed the state, so the last stage no longer fits it. BDF needs its earlier steps,
  // though, and can keep them unless a momentum has lost the impulses that it had gathered.
  PetscBool is_bdf = PETSC_FALSE;
  check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(ts_.get()), TSBDF, &is_bdf));
  if (is_bdf == PETSC_FALSE || scheme_.momentum() != nullptr) check(TSRestartStep(ts_.get()));
  return adopted;
}

std::optional<TimeStepper::Cause> TimeStepper::step_towards(double limit, double max_step) {
  TS ts = ts_.get();
  if (ts->steps >= ts->max_steps) return Cause{"the limit of -ts_max_steps was reached", false};
  // Ranks may round differently, and must still take the same steps.
  const double wish = comm_.min(std::min({ts->time_step, longest_step_, max_step})), left = limit - time_;
  // Two even steps are better than a long one and a sliver.
  const double step = left <= wish * (1 + 1e-9) ? left : std::min(wish, left / 2);
  if (wish < 1e-15 * time_) return Cause{"the step has shrunk to the rounding of the time"};
  check(TSSetTimeStep(ts, step));

  check(TSSetConvergedReason(ts, TS_CONVERGED_ITERATING));
  check(TSStep(ts));
  const bool whole = ts->ptime == time_ + step;
  const double reached = whole && step == left ? limit : ts->ptime;
  if (refusal_) return Cause{*refusal_, false};
  if (ts->reason < 0)
    return Cause{fmt::format("no step down to {:.2g} could be solved to the tolerance", ts->time_step)};
  if (!uses_own_type() && !adopt_step(reached, reached - time_)) {
    return Cause{
        refusal_.value_or(
            "the step of PETSc's method left the budgets or the domain of the loss; try a shorter -ts_dt"),
        !refusal_};
  }

  time_ = reached;
  check(TSSetTime(ts, time_));
  if (whole && step < wish && ts->time_step >= step) check(TSSetTimeStep(ts, std::max(wish, ts->time_step)));
  check(TSMonitor(ts, ts->steps, time_, state_.get()));
  return std::nullopt;
}

void TimeStepper::keep(Archive& archive) {
  TS ts = ts_.get();
  archive.scalars("stepper", time_, ts->time_step, ts->steps, ts->reject, growth_limit_);
  if (archive.is_loading()) skip_to(time_);
}

void TimeStepper::skip_to(double time) {
  time_ = time;
  check(TSSetTime(ts_.get(), time_));
  restart();
}

void TimeStepper::restart() {
  follow_state();
  check(TSRestartStep(ts_.get()));
}

PetscErrorCode TimeStepper::create_own_type(TS ts) {
  ts->ops->step = own_step;
  ts->ops->evaluatewlte = own_error;
  ts->default_adapt_type = TSADAPTBASIC;
  return PetscErrorCode{};
}

/// Either way, it leaves the length of the next step in `ts`.
bool TimeStepper::try_step(TS ts, int rejections) {
  const double step = ts->time_step;
  const std::optional<double> error = scheme_.attempt(ts->ptime, step);
  if (error) {
    PetscBool accepted = PETSC_FALSE;
    error_ = comm_.max(*error) / ts->rtol;
    check(TSAdaptChoose(ts->adapt, ts, step, nullptr, &ts->time_step, &accepted));
    if (accepted == PETSC_FALSE) return false;
  }
  if (!error || !scheme_.accept()) {
    ts->time_step = step / 4;
    return false;
  }
  // After a rejection the step grows back slowly, or it would run into the same trouble at once.
  growth_limit_ = rejections > 0 ? 1 : std::min(1.25 * growth_limit_, 10.0);
  ts->time_step = std::min(ts->time_step, growth_limit_ * step);
  follow_state();
  ts->ptime += step;
  return true;
}

PetscErrorCode TimeStepper::own_step(TS ts) {
  TimeStepper& self = of(ts);
  for (int rejections = 0; !self.refusal_ && (ts->max_reject < 0 || rejections <= ts->max_reject);
       ++rejections) {
    if (keeping_refusal(self.refusal_, [&] { return self.try_step(ts, rejections); }))
      return PetscErrorCode{};
    ++ts->reject;
  }
  ts->reason = TS_DIVERGED_STEP_REJECTED;
  return PetscErrorCode{};
}

PetscErrorCode TimeStepper::own_error(TS ts, NormType /*type*/, PetscInt* order, PetscReal* error) {
  *order = of(ts).scheme_.order();
  *error = of(ts).error_;
  return PetscErrorCode{};
}

PetscErrorCode TimeStepper::right_side(TS /*ts*/, PetscReal time, Vec state, Vec derivative, void* self) {
  auto& stepper = *static_cast<TimeStepper*>(self);
  const bool defined = keeping_refusal(stepper.refusal_, [&] {
    return stepper.scheme_.rate(time, Reading(state).data(), Writing(derivative).data());
  });
  if (!defined) check(VecSet(derivative, 0));
  stepper.undefined_rate_ |= !defined;
  return PetscErrorCode{};
}

/// Rejects a step of PETSc's method once one of its stages has had no rate.
PetscErrorCode TimeStepper::check_stage(TSAdapt /*adapt*/, TS ts, PetscReal /*time*/, Vec /*state*/,
                                        PetscBool* accept) {
  *accept = std::exchange(of(ts).undefined_rate_, false) ? PETSC_FALSE : PETSC_TRUE;
  return PetscErrorCode{};
}

}  // namespace equipart
