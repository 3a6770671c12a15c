#pragma once

#include <set>

#include "app/run.hpp"

// Which files of an output directory a run may replace. All of this works on one rank.

namespace equipart {

constexpr const char* summary_file_name = "summary.json";

/// The files that a run reads. They are listed on first use, as that opens them.
class InputFiles {
 public:
  /// Those of the deck, and of all values of its sweep.
  explicit InputFiles(const Run& run);

  /// Throws InputError if `path`, which is to be replaced or removed, is one of them.
  void require_not_input(const std::filesystem::path& path);

 private:
  std::vector<std::filesystem::path> named_paths_;
  std::optional<std::set<std::filesystem::path>> canonical_paths_;
};

/// The result files in `directory` that an earlier run wrote, and that have not changed since. The summary is
/// last.
std::vector<std::string> list_result_files(const std::filesystem::path& directory);

/// Throws InputError if a run of `command` could replace or remove an input in `directory`, or replace a file
/// that no run wrote. Returns the files there whose names it may write.
std::vector<std::string> check_replaceable(const Command& command, const std::filesystem::path& directory,
                                           InputFiles& inputs);

/// Throws InputError, which says that no run wrote the file at `path`.
[[noreturn]] void throw_foreign_file_error(const std::filesystem::path& path);

}  // namespace equipart
