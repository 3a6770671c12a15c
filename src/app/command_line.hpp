#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace equipart {

/// equipart COMMAND [DECK.toml] [section.key=value ...] [-o DIR] [--force] [--resume] [--dry-run] [--check]
/// [--quiet]
struct CommandLine {
  std::string command{};
  std::optional<std::filesystem::path> deck{};
  std::vector<std::string> overrides{};
  std::filesystem::path folder = "output";
  bool force = false;
  bool resume = false;
  bool dry_run = false;
  bool check = false;
  int ranks = 0;  ///< that a dry run plans for; 0 for those that it runs on
  bool quiet = false;
  bool help = false;
  bool version = false;
  bool reference = false;

  /// `words` come after the program's name and before any "--". Throws InputError.
  static CommandLine parse(std::vector<std::string> words);
};

}  // namespace equipart
