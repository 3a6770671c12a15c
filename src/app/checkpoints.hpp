#pragma once

#include "app/identity.hpp"
#include "equipart/io/checkpoint.hpp"
#include "equipart/io/output_folder.hpp"

namespace equipart {

/// The checkpoints in a run's folder: the latest, and the one before it. Every method is collective.
class Checkpoints {
 public:
  static constexpr const char *latest_name = Checkpoint::usual_name,
                              *previous_name = "checkpoint.previous.h5";

  static bool exist_in(const std::filesystem::path& folder);

  /// How the last run in a folder ended.
  enum class Interruption : int {
    none,
    killed,        ///< leaving no complete result
    killed_forced  ///< with --force, before it had replaced the checkpoints and the result of the run before
                   ///< it
  };
  /// On one rank, before the staging directory is cleared.
  static Interruption find_interruption(const std::filesystem::path& folder, bool has_results);

  /// With --resume, finds the newest one that is whole, and names any that is not. Throws InputError if there
  /// is none, or if it is of another problem, unless the `interruption` of rank 0 explains that.
  Checkpoints(Run& run, OutputFolder& folder, Interruption interruption);

  /// Fingerprints the inputs, so that a later stop need not.
  void prepare() { identity_.get_text(); }
  bool is_prepared() const { return identity_.is_computed(); }
  /// Whether --resume would load the state of a solver.
  bool has_state() const { return has_state_; }

  /// Loads what was found. False if nothing was, or it holds no state.
  bool load(const Grid* grid, const Checkpoint::Keep& keep);
  /// Without `keep` it holds only the problem. Throws OutputError, and then leaves those that were there as
  /// they were.
  void save(const Grid* grid, const Checkpoint::Keep& keep);
  /// Removes those of an earlier run that this one replaces.
  void forget_earlier_run();

  double longest_save() const { return longest_save_; }

 private:
  void find(Interruption interruption);
  void mark_forced();

  Run& run_;
  OutputFolder& folder_;
  Identity identity_;
  std::optional<Checkpoint> found_;
  bool latest_is_ours_ = false, previous_is_ours_ = false, has_state_ = false;
  double longest_save_ = 0;  // seconds
};

}  // namespace equipart
