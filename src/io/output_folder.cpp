#include "equipart/io/output_folder.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <ranges>

#include "equipart/runtime/error.hpp"
#include "io/directory_lock.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

constexpr const char *journal_name = ".equipart-journal", *set_aside_name = ".equipart-replaced";

[[noreturn]] void fail(const fs::path& path, int error) {
  throw OutputError("{} cannot be written: {}", path.string(), std::generic_category().message(error));
}

void flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = file >= 0 && fsync(file) == 0 ? 0 : errno;
  close(file);
  if (error != 0 && error != EINVAL) fail(path, error);  // some file systems cannot flush a folder
}

void write_file(const fs::path& path, std::string_view text, const fs::path& known_as) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) fail(known_as, errno);
}

template <class Work>
void with_output_errors(const fs::path& folder, const Work& work) {
  try {
    work();
  } catch (const fs::filesystem_error& error) {
    fail(folder, error.code().value());
  }
}

}  // namespace

void require_disk(const Comm& comm, const fs::path& file, double bytes) {
  constexpr double margin = 1 << 18, mebibyte = 1 << 20;
  comm.on_root([&] {
    // Reserving the room also finds a quota that is used up. Not every file system can.
    if (const int handle = open(file.c_str(), O_WRONLY | O_CLOEXEC); handle >= 0) {
      const bool reserved = fallocate(handle, FALLOC_FL_KEEP_SIZE, lseek(handle, 0, SEEK_END),
                                      static_cast<off_t>(bytes + margin)) == 0;
      const int error = errno;
      close(handle);
      if (reserved) return;
      if (error == ENOSPC || error == EDQUOT) fail(file.filename(), error);
    }
    std::error_code unknown;
    const fs::space_info space = fs::space(fs::absolute(file).parent_path(), unknown);
    const auto room = static_cast<double>(geteuid() == 0 ? space.free : space.available);
    if (unknown || space.capacity == 0 || room >= bytes + margin) return;
    throw OutputError(
        "{} cannot be written: the disk is full; it has {:.1f} MiB free, and {:.1f} MiB more are needed",
        file.filename().string(), room / mebibyte, (bytes + margin) / mebibyte);
  });
}

void start_flush(const fs::path& file) {
  const int handle = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  sync_file_range(handle, 0, 0, SYNC_FILE_RANGE_WRITE);
  close(handle);
}

void replace_file(const fs::path& file, const std::function<void(const fs::path&)>& write) {
  const fs::path aside =
      file.parent_path() / fmt::format(".{:08x}-{}", std::random_device()(), file.filename().string());
  try {
    write(aside);
    with_output_errors(file, [&] { fs::rename(aside, file); });
  } catch (const OutputError&) {
    unlink(aside.c_str());
    throw;
  }
}

void replace_text(const fs::path& file, std::string_view text) {
  replace_file(file, [&](const fs::path& aside) { write_file(aside, text, file); });
}

OutputFolder::OutputFolder(const Comm& comm, fs::path folder, const std::function<void()>& validate)
    : comm_(comm), folder_(std::move(folder)), staging_(get_staging_directory(folder_)) {
  try {
    comm_.on_root([&] { with_output_errors(folder_, [&] { prepare(validate); }); });
  } catch (const Error&) {
    clean_up();
    throw;
  }
}

OutputFolder::~OutputFolder() { clean_up(); }

void OutputFolder::prepare(const std::function<void()>& validate) {
  // Other jobs may be making the same parents, so only those that this one made are recorded.
  fs::path prefix;
  for (const fs::path& part : folder_) {
    prefix /= part;
    if (!fs::is_directory(prefix) && fs::create_directory(prefix)) created_.insert(created_.begin(), prefix);
  }
  lock_ = std::make_unique<DirectoryLock>(folder_);
  validate();
  fs::create_directory(staging_);
  owns_staging_ = true;
  for (const fs::directory_entry& leftover : fs::directory_iterator(staging_)) fs::remove_all(leftover);
}

void OutputFolder::require_lock() const {
  if (!lock_->is_held())
    throw OutputError("another run has taken over {}, so this one does not write there", folder_.string());
}

void OutputFolder::clean_up() noexcept {
  std::error_code ignored;
  if (owns_staging_ && lock_->is_held()) fs::remove_all(staging_, ignored);
  lock_.reset();
  for (const fs::path& folder : created_) fs::remove(folder, ignored);  // only if it is empty
}

fs::path OutputFolder::stage(const std::string& name) { return staging_ / names_.emplace_back(name); }

void OutputFolder::write_text(const std::string& name, std::string_view text) {
  const fs::path path = stage(name);
  comm_.on_root([&] { write_file(path, text, folder_ / name); });
}

void OutputFolder::publish(const fs::path& aside, const std::string& displaced) {
  comm_.on_root([&] {
    with_output_errors(folder_, [&] {
      flush_to_disk(aside);
      require_lock();
      if (!displaced.empty()) fs::rename(folder_ / aside.filename(), folder_ / displaced);
      fs::rename(aside, folder_ / aside.filename());
      flush_to_disk(folder_);
    });
  });
}

void OutputFolder::remove(const std::string& name) {
  comm_.on_root([&] {
    require_lock();
    with_output_errors(folder_, [&] { fs::remove(folder_ / name); });
  });
}

void OutputFolder::flush() {
  comm_.on_root([&] {
    for (const std::string& name : names_) flush_to_disk(staging_ / name);
  });
}

std::vector<std::string> OutputFolder::read_journal(const fs::path& folder) {
  std::vector<std::string> names;
  std::ifstream journal(folder / journal_name);
  for (std::string name; std::getline(journal, name);) names.push_back(name);
  return names;
}

/// While files move, no summary lists them. The journal tells a later run that they are not the user's.
void OutputFolder::run_journaled(const std::vector<std::string>& names,
                                 const std::function<void()>& move_files) {
  comm_.on_root([&] {
    require_lock();
    with_output_errors(folder_, [&] {
      write_file(staging_ / journal_name, fmt::format("{}\n", fmt::join(names, "\n")), folder_);
      fs::rename(staging_ / journal_name, folder_ / journal_name);
      move_files();
      fs::remove(folder_ / journal_name);
      flush_to_disk(folder_);
    });
  });
}

void OutputFolder::commit(const std::vector<std::string>& replaced) {
  flush();
  std::vector<std::string> affected = replaced;
  affected.append_range(names_);
  run_journaled(affected, [&] {
    for (const std::string& name : std::views::reverse(replaced)) fs::remove(folder_ / name);
    for (const std::string& name : names_) fs::rename(staging_ / name, folder_ / name);
  });
}

void OutputFolder::set_aside(const std::vector<std::string>& names) {
  run_journaled(names, [&] {
    discard_set_aside(folder_);
    fs::create_directory(folder_ / set_aside_name);
    for (const std::string& name : std::views::reverse(names))
      fs::rename(folder_ / name, folder_ / set_aside_name / name);
  });
}

void OutputFolder::restore() {
  std::vector<std::string> names;
  comm_.on_root([&] {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / set_aside_name, absent)) {
      if (!fs::exists(folder_ / entry.path().filename(), absent)) names.push_back(entry.path().filename());
    }
  });
  run_journaled(names, [&] {
    for (const std::string& name : names) fs::rename(folder_ / set_aside_name / name, folder_ / name);
    discard_set_aside(folder_);
  });
}

void OutputFolder::discard_set_aside(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder / set_aside_name, ignored);
}

}  // namespace equipart
