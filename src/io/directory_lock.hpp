#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <thread>

namespace equipart {

/// Exclusive access to a directory, for one process among all nodes that share its file system.
///
/// On NFS and Lustre, flock may exclude only the processes of one node. So the owner also creates a lock file
/// exclusively, and rewrites a counter in it as a heartbeat. A lock file is stale if its process has ended on
/// this host, or if the counter stands still for the timeout. No clocks are compared.
class DirectoryLock {
 public:
  static constexpr const char* file_name = ".equipart-lock";

  /// Throws OutputError if another process holds the lock, or the directory cannot be written.
  explicit DirectoryLock(std::filesystem::path directory,
                         std::chrono::milliseconds timeout = std::chrono::seconds(10));
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

  /// False if another process has taken the lock over, as it may while this one is suspended.
  bool is_held() const;

 private:
  struct Descriptor {
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int value = -1;
  };

  std::string read_record() const;
  void write_record(std::uint64_t heartbeat) const;
  void remove_if_stale(std::chrono::milliseconds timeout) const;

  std::filesystem::path directory_;
  std::string owner_;  // "HOST PID_NAMESPACE PID "
  Descriptor directory_descriptor_, file_descriptor_;
  std::jthread heartbeat_;
};

}  // namespace equipart
