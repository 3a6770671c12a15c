#pragma once

#include "app/sweep_table.hpp"

namespace equipart {

/// Keeps the directory of a sweep to the results of one problem, and the user's files in it intact. Every
/// method is collective, and throws InputError or OutputError.
class SweepDirectory {
 public:
  /// Creates it. Throws before anything changes if running the `pending` members, which must outlive it,
  /// could replace an input, or a file that no run wrote.
  SweepDirectory(const Run& sweep, std::span<const Member* const> pending);

  /// For --force: hides the results and the checkpoints of all pending members, so that an interruption
  /// cannot leave them beside new ones.
  void set_aside_results();
  /// Undoes that, when no member could run.
  void restore_results();
  /// Deletes what was set aside, also by a sweep that was killed.
  void discard_old_results();

  /// Removes the files that compare the members, which hold only once all are finished.
  void remove_comparisons();

 private:
  /// Shares the existing directories of the pending members among the ranks.
  void for_each_member_directory(const std::function<void(const std::filesystem::path&)>& visit) const;
  std::vector<SweepFile> list_comparison_files() const;
  bool is_written_by_sweep(const SweepFile& file) const;

  const Run& sweep_;
  std::span<const Member* const> pending_;
};

}  // namespace equipart
