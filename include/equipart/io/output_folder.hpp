#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "equipart/runtime/comm.hpp"

namespace equipart {

class DirectoryLock;

/// Collective. Reserves room, and throws OutputError unless the disk that `file` is on has room for so many
/// bytes more, and a little over. MPI-IO does not report every short write.
void require_disk(const Comm& comm, const std::filesystem::path& file, double bytes);

/// Starts to move what has been written of a file to the disk, without waiting for it.
void start_flush(const std::filesystem::path& file);

/// On one rank. Has write(path) make a file aside, and then gives it its name, so that several jobs may do so
/// at once. Throws OutputError.
void replace_file(const std::filesystem::path& file,
                  const std::function<void(const std::filesystem::path&)>& write);
void replace_text(const std::filesystem::path& file, std::string_view text);

/// The folder of one run. Files are written aside, and take their names only when all are complete, so none
/// is ever seen half-written. If it is destroyed before `commit`, it leaves the folder as it found it.
class OutputFolder {
 public:
  /// Collective. Locks the folder, and has rank 0 call `validate` before anything in it changes. Throws what
  /// that throws, and OutputError if the folder cannot be written or another run is writing to it.
  OutputFolder(const Comm& comm, std::filesystem::path folder, const std::function<void()>& validate);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Where a run writes its files before they are complete. One that is killed leaves it behind.
  static std::filesystem::path get_staging_directory(const std::filesystem::path& folder) {
    return folder / ".equipart-partial";
  }
  /// The files that a killed `commit`, `set_aside` or `restore` was moving. Empty if there was none.
  static std::vector<std::string> read_journal(const std::filesystem::path& folder);

  const std::filesystem::path& path() const { return folder_; }
  /// The names given to `stage`, in order.
  const std::vector<std::string>& names() const { return names_; }

  /// Where to write the file that will be called `name`.
  std::filesystem::path stage(const std::string& name);
  /// Collective. Stages a file with the text of rank 0. Throws OutputError.
  void write_text(const std::string& name, std::string_view text);

  /// Where to write a file that takes its name on its own, by `publish`.
  std::filesystem::path aside(const std::string& name) const { return staging_ / name; }
  /// Collective. Flushes such a file, and gives it its name. The file that had that name becomes `displaced`,
  /// unless that is empty. Throws OutputError.
  void publish(const std::filesystem::path& aside, const std::string& displaced);
  /// Collective. Throws OutputError.
  void remove(const std::string& name);

  /// Collective. Waits until the staged files are on the disk. Throws OutputError.
  void flush();
  /// Collective. Flushes, removes the files that rank 0 lists as `replaced`, last first, and then gives the
  /// staged files their names, in order. Throws OutputError.
  void commit(const std::vector<std::string>& replaced);

  /// Collective. Moves the files that rank 0 lists, last first, into a hidden subdirectory. Throws
  /// OutputError.
  void set_aside(const std::vector<std::string>& names);
  /// Collective. Moves them back, but not over a file of the same name. Throws OutputError.
  void restore();
  /// On one rank. Deletes what was set aside in `folder`.
  static void discard_set_aside(const std::filesystem::path& folder);

 private:
  void prepare(const std::function<void()>& validate);
  void require_lock() const;
  void run_journaled(const std::vector<std::string>& names, const std::function<void()>& move_files);
  void clean_up() noexcept;

  Comm comm_;
  std::filesystem::path folder_, staging_;
  std::vector<std::filesystem::path> created_;  // folders, innermost first
  std::vector<std::string> names_;
  std::unique_ptr<DirectoryLock> lock_;  // on rank 0
  bool owns_staging_ = false;
};

}  // namespace equipart
