#pragma once

#include <filesystem>
#include <functional>

#include "equipart/space/archive.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// An HDF5 file that holds an Archive. Fields are stored on the whole grid, so any number of ranks can load
/// them, and every dataset has a checksum. Saving, opening and loading are collective.
class Checkpoint {
 public:
  static constexpr int format_version = 1;
  static constexpr const char* usual_name = "checkpoint.h5";
  using Keep = std::function<void(Archive&)>;

  /// `problem` says what is being solved. `grid` may be null if `keep` has no fields. Throws OutputError on
  /// every rank, before it starts if the disk has no room.
  static void save(const Comm& comm, const std::filesystem::path& path, std::string_view problem,
                   const Grid* grid, const Keep& keep);

  /// Not collective. Whether the file is a checkpoint, intact or damaged, and not another program's file.
  static bool is_checkpoint_file(const std::filesystem::path& path);

  /// Reads all of the file, shared among the ranks. Throws InputError on every rank, with the cause but not
  /// the file's name, if it is damaged.
  Checkpoint(const Comm& comm, std::filesystem::path path);

  /// A later version than this program's can be opened, but not loaded.
  int version() const { return version_; }
  const std::string& problem() const { return problem_; }
  const std::filesystem::path& path() const { return path_; }
  /// Whether it holds any state, besides its problem.
  bool has_state() const { return has_state_; }

  /// Throws InputError on every rank if something is missing, or lies on another grid.
  void load(const Grid& grid, const Keep& keep) const { load(&grid, keep); }
  /// `grid` may be null if `keep` has no fields.
  void load(const Grid* grid, const Keep& keep) const;

 private:
  Comm comm_;
  std::filesystem::path path_;
  int version_ = 0;
  std::string problem_;
  bool has_state_ = false;
};

}  // namespace equipart
