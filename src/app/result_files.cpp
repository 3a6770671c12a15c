#include "app/result_files.hpp"

#include "app/fingerprint.hpp"
#include "app/frames.hpp"
#include "io/dataset_files.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

bool is_checkpoint_name(std::string_view name) {
  return name == Checkpoints::latest_name || name == Checkpoints::previous_name;
}

bool may_write(const Command& command, const std::string& name) {
  constexpr std::array<std::string_view, 3> common{summary_file_name, "result.h5", "result.xdmf"};
  return std::ranges::contains(common, name) || is_checkpoint_name(name) ||
         std::ranges::contains(command.files, name) || (command.reads("evolve") && Frames::is_frame(name)) ||
         name.ends_with("_in_time.png");
}

}  // namespace

InputFiles::InputFiles(const Run& run) : named_paths_(run.deck().files()) {
  for (const auto& [key, values] : run.deck().sweep()) {
    for (const Deck::Value& value : values) {
      if (const auto* path = std::get_if<fs::path>(&value)) named_paths_.push_back(*path);
      if (find_key(key).type == KeyType::profiles)
        named_paths_.append_range(std::get<std::vector<std::string>>(value));
    }
  }
}

void InputFiles::require_not_input(const fs::path& path) {
  if (!canonical_paths_) {
    canonical_paths_.emplace();
    for (const fs::path& named : named_paths_) canonical_paths_->insert_range(list_dataset_files(named));
  }
  std::error_code absent;
  if (canonical_paths_->contains(fs::canonical(path, absent)))
    throw InputError(
        "{} is an input, and this run could replace or remove it; name another directory with -o",
        path.string());
}

std::vector<std::string> list_result_files(const fs::path& directory) {
  std::vector<std::string> names = OutputFolder::read_journal(directory);
  for (const Summary::ListedFile& file : Summary::read_file_list(directory / summary_file_name)) {
    if (!file.checksum || *file.checksum == compute_file_checksum(directory / file.name))
      names.push_back(file.name);
  }
  std::erase_if(names, [&](const std::string& name) {
    std::error_code absent;
    return name.contains('/') || !fs::is_regular_file(fs::symlink_status(directory / name, absent));
  });
  const std::set<std::string> distinct(names.begin(), names.end());
  names.assign_range(distinct);
  std::ranges::stable_partition(names, [](const std::string& name) { return name != summary_file_name; });
  return names;
}

std::vector<std::string> check_replaceable(const Command& command, const fs::path& directory,
                                           InputFiles& inputs) {
  std::vector<std::string> colliding;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, absent)) {
    if (may_write(command, entry.path().filename())) colliding.push_back(entry.path().filename());
  }
  std::ranges::sort(colliding);
  const std::vector<std::string> results = list_result_files(directory);
  for (const std::string& name : results) inputs.require_not_input(directory / name);
  for (const std::string& name : colliding) {
    inputs.require_not_input(directory / name);
    if (is_checkpoint_name(name) ? !Checkpoint::is_checkpoint_file(directory / name)
                                 : !std::ranges::contains(results, name))
      throw_foreign_file_error(directory / name);
  }
  return colliding;
}

void throw_foreign_file_error(const fs::path& path) {
  throw InputError(
      "{} exists, but no run wrote it, or it has been edited since, so it is not replaced; move it, or name "
      "another directory with -o",
      path.string());
}

}  // namespace equipart
