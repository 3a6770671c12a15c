#include "app/sweep_directory.hpp"

#include <fstream>

#include "app/checkpoints.hpp"
#include "app/result_files.hpp"

namespace equipart {

namespace fs = std::filesystem;

SweepDirectory::SweepDirectory(const Run& sweep, std::span<const Member* const> pending)
    : sweep_(sweep), pending_(pending) {
  InputFiles inputs(sweep);
  sweep.comm().on_root([&] {
    std::vector<SweepFile> files = list_comparison_files();
    files.push_back(sweep_table_file);
    for (const SweepFile& file : files) {
      const fs::path path = sweep.line().folder / file.name;
      std::error_code absent;
      if (!fs::exists(fs::symlink_status(path, absent))) continue;
      inputs.require_not_input(path);
      // Another task of an array may just have removed it.
      if (!is_written_by_sweep(file) && fs::exists(fs::symlink_status(path, absent)))
        throw_foreign_file_error(path);
    }
  });
  for_each_member_directory(
      [&](const fs::path& directory) { check_replaceable(sweep.command(), directory, inputs); });
  sweep.comm().on_root([&] { prepare_sweep_folder(sweep.line().folder); });
}

void SweepDirectory::for_each_member_directory(const std::function<void(const fs::path&)>& visit) const {
  const Comm& comm = sweep_.comm();
  comm.agree([&] {
    for (std::size_t index = comm.rank(); index < pending_.size(); index += comm.size()) {
      const fs::path directory = sweep_.line().folder / pending_[index]->folder;
      if (std::error_code absent; fs::is_directory(directory, absent)) visit(directory);
    }
  });
}

std::vector<SweepFile> SweepDirectory::list_comparison_files() const {
  std::vector<SweepFile> files(std::from_range, sweep_.command().comparison_files);
  if (sweep_.deck().sweep().contains("random.seed") || is_written_by_sweep(means_file))
    files.push_back(means_file);
  return files;
}

bool SweepDirectory::is_written_by_sweep(const SweepFile& file) const {
  constexpr std::size_t max_header_length = 1 << 16;
  std::string header(max_header_length, '\0');
  std::ifstream(sweep_.line().folder / file.table_name).getline(header.data(), std::ssize(header));
  return header.contains(file.header);
}

void SweepDirectory::set_aside_results() {
  for_each_member_directory([](const fs::path& directory) {
    OutputFolder output(MPI_COMM_SELF, directory, [] {});
    std::vector<std::string> names = list_result_files(directory);
    for (const char* name : {Checkpoints::latest_name, Checkpoints::previous_name}) {
      std::error_code absent;
      if (fs::exists(directory / name, absent) && !std::ranges::contains(names, name))
        names.emplace_back(name);
    }
    output.set_aside(names);
    note_failure(directory, "");
  });
}

void SweepDirectory::restore_results() {
  for_each_member_directory(
      [](const fs::path& directory) { OutputFolder(MPI_COMM_SELF, directory, [] {}).restore(); });
}

void SweepDirectory::discard_old_results() { for_each_member_directory(OutputFolder::discard_set_aside); }

void SweepDirectory::remove_comparisons() {
  sweep_.comm().on_root([&] {
    std::error_code absent;
    for (const SweepFile& file : list_comparison_files()) {
      if (is_written_by_sweep(file)) fs::remove(sweep_.line().folder / file.name, absent);
    }
  });
}

}  // namespace equipart
