#include "app/checkpoints.hpp"

#include <fstream>

namespace equipart {
namespace {

namespace fs = std::filesystem;

/// It lies in the staging directory from the start of a run with --force until its first checkpoint.
constexpr const char* forced_marker_name = ".forced";

}  // namespace

bool Checkpoints::exist_in(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / latest_name, absent) || fs::exists(folder / previous_name, absent);
}

Checkpoints::Interruption Checkpoints::find_interruption(const fs::path& folder, bool has_results) {
  const fs::path staging = OutputFolder::get_staging_directory(folder);
  std::error_code absent;
  if (fs::exists(staging / forced_marker_name, absent)) return Interruption::killed_forced;
  const bool is_incomplete =
      has_results ? !OutputFolder::read_journal(folder).empty() : fs::exists(staging, absent);
  return is_incomplete ? Interruption::killed : Interruption::none;
}

Checkpoints::Checkpoints(Run& run, OutputFolder& folder, Interruption interruption)
    : run_(run), folder_(folder), identity_(run, Identity::Purpose::resuming) {
  if (run.line().force) mark_forced();
  if (run.line().resume)
    run.timed(Phase::read,
              [&] { find(static_cast<Interruption>(run.comm().max(std::to_underlying(interruption)))); });
}

void Checkpoints::mark_forced() {
  if (run_.comm().is_root()) std::ofstream(folder_.aside(forced_marker_name)).close();
}

void Checkpoints::find(Interruption interruption) {
  const Comm& comm = run_.comm();
  std::string damage;
  for (const char* name : {latest_name, previous_name}) {
    const fs::path path = folder_.path() / name;
    std::error_code absent;
    if (found_ || !comm.any(comm.is_root() && fs::exists(path, absent))) continue;
    try {
      found_.emplace(comm, path);
    } catch (const InputError& error) {
      damage += fmt::format("{} is damaged: {}; ", path.string(), error.what());
    }
  }
  if (interruption == Interruption::killed_forced &&
      (!found_ || identity_.find_difference(found_->problem()))) {
    found_.reset();
    damage.clear();
    mark_forced();
  }
  if (!found_) {
    if (!damage.empty()) throw InputError("{}no checkpoint is whole. Start again with --force", damage);
    if (interruption == Interruption::none)
      throw InputError("{} holds no checkpoint to resume; leave out --resume to start",
                       folder_.path().string());
    return run_.notice(fmt::format("the run in {} ended before its first checkpoint, so it starts again",
                                   folder_.path().string()));
  }
  const std::string path = found_->path().string();
  if (found_->version() > Checkpoint::format_version)
    throw InputError("{} has format version {}, which needs a later equipart", path, found_->version());
  if (const auto change = identity_.find_difference(found_->problem()))
    throw InputError("{} is of another problem: {}. Name another folder with -o, or start again with --force",
                     path, *change);
  if (!damage.empty()) run_.notice(fmt::format("{}resuming from {}", damage, path));
  latest_is_ours_ = found_->path().filename() == latest_name;
  previous_is_ours_ = true;
  has_state_ = found_->has_state();
}

bool Checkpoints::load(const Grid* grid, const Checkpoint::Keep& keep) {
  if (!found_ || !found_->has_state()) return false;
  run_.timed(Phase::read, [&] { found_->load(grid, keep); });
  return true;
}

void Checkpoints::save(const Grid* grid, const Checkpoint::Keep& keep) {
  const double start = run_.total_seconds();
  run_.timed(Phase::checkpoint, [&] {
    const fs::path aside = folder_.aside(latest_name);
    Checkpoint::save(
        run_.comm(), aside, identity_.get_text(), grid, keep ? keep : [](Archive& /*archive*/) {});
    if (!previous_is_ours_) folder_.remove(previous_name);
    folder_.publish(aside, latest_is_ours_ ? previous_name : "");
    std::error_code absent;
    if (run_.comm().is_root()) fs::remove(folder_.aside(forced_marker_name), absent);
  });
  has_state_ = static_cast<bool>(keep);
  latest_is_ours_ = previous_is_ours_ = true;
  longest_save_ = std::max(longest_save_, run_.total_seconds() - start);
}

void Checkpoints::forget_earlier_run() {
  if (!previous_is_ours_) folder_.remove(previous_name);
  if (!latest_is_ours_) folder_.remove(latest_name);
}

}  // namespace equipart
