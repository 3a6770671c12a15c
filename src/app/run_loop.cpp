#include "app/run_loop.hpp"

#include <cmath>

#include "app/signals.hpp"

namespace equipart {

RunLoop::RunLoop(Run& run, Checkpoints& checkpoints)
    : run_(run),
      checkpoints_(checkpoints),
      interval_(run.deck().get<double>("checkpoint.every")),
      wall_time_(run.deck().get<double>("checkpoint.wall_time")),
      last_save_(run.total_seconds()),
      last_step_end_(last_save_) {
  for (const char* key : {"checkpoint.every", "checkpoint.wall_time"}) {
    if (run.deck().get<double>(key) < 0)
      throw InputError("{} must not be negative", run.deck().describe(key));
  }
}

/// A signal may have reached one rank only, and clocks differ.
int RunLoop::agree_on_what_is_due() {
  constexpr double fingerprint_delay = 5;  // seconds; a shorter run seldom saves
  const double now = run_.total_seconds();
  longest_step_ = std::max(longest_step_, now - std::exchange(last_step_end_, now));
  int due = !checkpoints_.is_prepared() && (now > fingerprint_delay || std::isfinite(wall_time_))
                ? fingerprint
                : nothing;
  if (now - last_save_ >= interval_) due = checkpoint;
  // Until a save has been timed, a twentieth of the limit is left for it.
  const double saving = checkpoints_.longest_save() > 0 ? 2 * checkpoints_.longest_save() : wall_time_ / 20;
  if (run_.process_seconds() + 1.5 * longest_step_ + saving > wall_time_) due = wall_time;
  if (const int signal = get_stop_signal()) due = first_signal + signal;
  due = run_.comm().max(now < stops_deferred_until_ ? nothing : due);
  if (due == nothing || checkpoints_.is_prepared()) return due;
  run_.timed(Phase::checkpoint, [&] { checkpoints_.prepare(); });
  last_step_end_ = run_.total_seconds();
  return due;
}

void RunLoop::save(const Grid* grid, LongSolver& solver) {
  checkpoints_.save(grid, [&](Archive& archive) { solver.keep(archive); });
  last_save_ = last_step_end_ = run_.total_seconds();
  has_saved_work_ |= std::exchange(has_unsaved_steps_, false);
}

// jobscripts/run.sbatch requeues a job only if it prints "continue with --resume".
void RunLoop::stop(int due) const {
  const std::string_view cause =
      due == wall_time ? "the wall-time limit" : get_signal_name(due - first_signal);
  const std::string directory = run_.line().folder;
  if (has_saved_work_)
    throw Stopped(
        fmt::format("stopped by {}, with a checkpoint in {}; continue with --resume", cause, directory),
        true);
  throw Stopped(
      checkpoints_.has_state()
          ? fmt::format(
                "stopped by {}; no new work was saved, so --resume goes back to the earlier checkpoint in {}",
                cause, directory)
          : fmt::format("stopped by {}; no work was saved, as this solve has no checkpoint, so --resume "
                        "starts it again",
                        cause),
      false);
}

void RunLoop::run(const std::string& label, const Grid* grid, LongSolver& solver, bool saves_at_end) {
  const bool is_resumed = checkpoints_.load(grid, [&](Archive& archive) { solver.keep(archive); });
  const double resumed_at = is_resumed ? solver.share_done() : 0;
  ProgressLine progress = run_.progress_line(label);
  stops_deferred_until_ = 0;
  run_.timed(Phase::solve, [&] {
    last_step_end_ = run_.total_seconds();
    while (solver.advance()) {
      has_unsaved_steps_ = true;
      progress.update(solver.share_done(), resumed_at);
      const int due = agree_on_what_is_due();
      if (due >= checkpoint) save(grid, solver);
      if (due > checkpoint) stop(due);
    }
  });
  if (saves_at_end && (has_unsaved_steps_ || !checkpoints_.has_state())) save(grid, solver);
}

Progress RunLoop::watching(ProgressLine& line, LongSolver* finished) {
  return [this, &line, finished](double done) {
    line.update(done);
    const int due = agree_on_what_is_due();
    if (due <= checkpoint) return;
    if (finished != nullptr && has_unsaved_steps_) save(nullptr, *finished);
    if (!checkpoints_.has_state()) checkpoints_.save(nullptr, {});
    stop(due);
  };
}

}  // namespace equipart
