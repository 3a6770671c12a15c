#pragma once

#include <chrono>

#include "app/command_line.hpp"
#include "app/footprint.hpp"
#include "app/progress_line.hpp"
#include "equipart/runtime/petsc.hpp"

namespace equipart {

enum class ExitCode { done = 0, bad_input = 2, not_converged = 3, cannot_write = 4, stopped = 85 };

struct Ending {
  ExitCode code;
  std::string message;          ///< of the error that ended it, if one did
  bool has_saved_work = false;  ///< if it was stopped
};

/// Runs `work`, and catches the errors that all ranks throw together.
Ending ending_of(const std::function<ExitCode()>& work);

class Run;
struct Ensemble;

/// A file in the directory of a sweep. Several jobs write these at once, so no list records them. One counts
/// as a sweep's own if the first line of `table_name` contains `header`.
struct SweepFile {
  std::string_view name, table_name, header;
};

struct Command {
  std::string_view name;
  std::string_view job;
  std::vector<std::string_view> sections;  ///< of the deck, that it reads
  std::vector<std::string_view> files;     ///< that it may write, besides those that all do
  ExitCode (*action)(Run& run);
  /// Collective. For --dry-run. It reads only as much of the inputs as tells their size.
  ResourceEstimate (*estimate_resources)(const Run& run, int rank_count);
  /// Writes what sets the members of a finished sweep side by side, on one rank. May be null.
  void (*compare)(const Run& sweep, std::span<const Ensemble> ensembles) = nullptr;
  std::span<const SweepFile> comparison_files{};  ///< that `compare` may write

  /// A density may be estimated from events.
  bool reads(std::string_view section) const {
    return std::ranges::contains(sections, section == "estimate" ? "density" : section);
  }
};

enum class Phase { read, solve, write, checkpoint };

/// One execution of a command: its settings, and where its time goes.
class Run {
 public:
  using Clock = std::chrono::steady_clock;

  /// Collective. Throws InputError.
  Run(const Comm& comm, const Command& command, CommandLine line, Clock::time_point start)
      : comm_(comm),
        command_(command),
        line_(std::move(line)),
        deck_(comm, line_.deck, line_.overrides),
        process_start_(start),
        start_(start) {}
  /// A member of a sweep.
  Run(const Comm& comm, const Run& sweep, CommandLine line, Deck deck)
      : comm_(comm),
        command_(sweep.command_),
        line_(std::move(line)),
        deck_(std::move(deck)),
        process_start_(sweep.process_start_) {}

  const Comm& comm() const { return comm_; }
  const Command& command() const { return command_; }
  const CommandLine& line() const { return line_; }
  const Deck& deck() const { return deck_; }
  /// A deck that repeats the run, with any PETSc options in a comment.
  std::string format_resolved_deck() const;
  bool speaks() const { return comm_.is_root() && !line_.quiet; }
  /// One line on standard error, even if the run is quiet.
  void notice(std::string_view text) const;

  /// Collective. Runs `work`, and counts its wall time towards a phase, from when all ranks are ready. A
  /// phase within it counts for itself alone.
  template <class Work>
  decltype(auto) timed(Phase phase, Work&& work) {
    MPI_Barrier(comm_.get());
    const Stopwatch watch(phase, *this);
    return work();
  }
  double seconds(Phase phase) const { return seconds_[static_cast<int>(phase)]; }
  double total_seconds() const { return seconds_since(start_); }
  double process_seconds() const { return seconds_since(process_start_); }

  ProgressLine progress_line(std::string label) const { return {std::move(label), speaks()}; }

 private:
  static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  class Stopwatch {
   public:
    Stopwatch(Phase phase, Run& run)
        : event_(std::array{"Read", "Solve", "Write", "Checkpoint"}[static_cast<int>(phase)]),
          run_(run),
          outer_(std::exchange(run.running_, &run.seconds_[static_cast<int>(phase)])) {}
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;
    ~Stopwatch() {
      const double seconds = seconds_since(start_);
      *std::exchange(run_.running_, outer_) += seconds;
      if (outer_ != nullptr) *outer_ -= seconds;
    }

   private:
    LoggedEvent event_;
    Run& run_;
    double* outer_;
    Clock::time_point start_ = Clock::now();
  };

  Comm comm_;
  const Command& command_;
  CommandLine line_;
  Deck deck_;
  Clock::time_point process_start_, start_ = Clock::now();
  std::array<double, 4> seconds_{};
  double* running_ = nullptr;  // the seconds of the phase that it is in
};

}  // namespace equipart
