#include "io/directory_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <fstream>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr int heartbeats_per_timeout = 5, polls_per_timeout = 100;

/// "HOST PID_NAMESPACE ". Process ids can be compared where this is the same.
std::string get_process_id_scope() {
  utsname system{};
  uname(&system);
  std::string boot_id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
  struct stat pid_namespace{};
  stat("/proc/self/ns/pid", &pid_namespace);
  return fmt::format("{} {}/{} ", system.nodename, boot_id, pid_namespace.st_ino);
}

bool has_ended_on_this_host(const std::string& record) {
  const std::string scope = get_process_id_scope();
  if (!record.starts_with(scope)) return false;
  const auto process_id = static_cast<pid_t>(std::strtol(record.c_str() + scope.size(), nullptr, 10));
  return kill(process_id, 0) != 0 && errno == ESRCH;
}

}  // namespace

DirectoryLock::Descriptor::~Descriptor() {
  if (value >= 0) close(value);
}

DirectoryLock::DirectoryLock(std::filesystem::path directory, std::chrono::milliseconds timeout)
    : directory_(std::move(directory)), owner_(fmt::format("{}{} ", get_process_id_scope(), getpid())) {
  directory_descriptor_.value = open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(directory_descriptor_.value, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw OutputError("another run is writing to {}", directory_.string());
  while ((file_descriptor_.value =
              open((directory_ / file_name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0) {
    if (errno != EEXIST)
      throw OutputError("{} cannot be written: {}", directory_.string(),
                        std::generic_category().message(errno));
    remove_if_stale(timeout);
  }
  write_record(0);
  if (!is_held()) {
    const int error = errno;
    unlink((directory_ / file_name).c_str());
    throw OutputError("{} cannot be written: {}", directory_.string(),
                      std::generic_category().message(error));
  }
  heartbeat_ = std::jthread([this, interval = timeout / heartbeats_per_timeout](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    for (std::uint64_t heartbeat = 1;
         !timer.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); }); ++heartbeat) {
      write_record(heartbeat);
      fdatasync(file_descriptor_.value);  // so that other nodes see it
    }
  });
}

DirectoryLock::~DirectoryLock() {
  heartbeat_ = {};
  // NFS keeps a file that is unlinked while open under another name, and the directory is then not empty.
  close(std::exchange(file_descriptor_.value, -1));
  if (is_held()) unlink((directory_ / file_name).c_str());
}

bool DirectoryLock::is_held() const { return read_record().starts_with(owner_); }

/// Opening the file anew makes NFS revalidate its cache.
std::string DirectoryLock::read_record() const {
  std::string record;
  std::getline(std::ifstream(directory_ / file_name), record);
  return record;
}

void DirectoryLock::write_record(std::uint64_t heartbeat) const {
  const std::string record = fmt::format("{}{}\n", owner_, heartbeat);
  std::ignore = pwrite(file_descriptor_.value, record.data(), record.size(), 0);
}

/// Throws OutputError if its owner is running.
void DirectoryLock::remove_if_stale(std::chrono::milliseconds timeout) const {
  const std::filesystem::path path = directory_ / file_name;
  const std::string record = read_record();
  for (int poll = 0; poll < polls_per_timeout && !has_ended_on_this_host(record); ++poll) {
    std::this_thread::sleep_for(timeout / polls_per_timeout);
    const std::string latest = read_record();
    if (latest == record) continue;
    if (latest.empty()) return;  // its owner has released it
    throw OutputError("another run, on the host {}, is writing to {}", latest.substr(0, latest.find(' ')),
                      directory_.string());
  }
  if (unlink(path.c_str()) != 0 && errno != ENOENT)
    throw OutputError("the stale lock {} cannot be removed: {}", path.string(),
                      std::generic_category().message(errno));
}

}  // namespace equipart
