#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "app/run.hpp"
#include "equipart/runtime/report.hpp"

namespace equipart {

/// A command's figures, for summary.json and for the screen.
class Summary {
 public:
  using Figure = std::variant<bool, double, std::int64_t, std::string, std::vector<double>,
                              std::vector<std::int64_t>, std::vector<std::string>>;

  void add(const std::string& name, const Figure& figure);

  struct ListedFile {
    std::string name;
    std::optional<std::string>
        checksum{};  ///< absent for the summary itself, and in those of earlier releases
  };

  /// Collective. `identity` is empty unless the run is a member of a sweep.
  std::string json(const Run& run, const SolveReport& report, const std::vector<ListedFile>& files,
                   const std::string& identity) const;
  /// One figure a line.
  std::string table() const;

  /// The files that an earlier summary.json lists. None if there is no such summary.
  static std::vector<ListedFile> read_file_list(const std::filesystem::path& path);

 private:
  std::vector<std::pair<std::string, Figure>> figures_;
};

}  // namespace equipart
