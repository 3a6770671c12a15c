#include "io/directory_lock.hpp"

#include <fstream>

#include "support/support.hpp"

namespace equipart {
namespace {

/// Each rank has a directory of its own.
class DirectoryLockTest : public testing::Test {
 protected:
  DirectoryLockTest() { std::filesystem::create_directory(directory); }

  test::Scratch scratch;
  std::filesystem::path directory = scratch / std::to_string(test::comm().rank());
  std::filesystem::path lock_file = directory / DirectoryLock::file_name;
};

TEST_F(DirectoryLockTest, ExcludesASecondOwnerUntilItIsReleased) {
  std::optional<DirectoryLock> first(directory);
  EXPECT_THROW(DirectoryLock{directory}, OutputError);
  first.reset();
  EXPECT_TRUE(std::filesystem::is_empty(directory));
  EXPECT_TRUE(DirectoryLock(directory).is_held());
}

// A hard link gives another directory the same lock file but not the same flock, as another node sees it.
TEST_F(DirectoryLockTest, HeartbeatExcludesAProcessThatFlockDoesNot) {
  const DirectoryLock owner(directory, std::chrono::milliseconds(50));
  std::filesystem::create_directory(directory / "view");
  std::filesystem::create_hard_link(lock_file, directory / "view" / DirectoryLock::file_name);

  EXPECT_THAT([&] { DirectoryLock{directory / "view"}; },
              testing::ThrowsMessage<OutputError>(testing::HasSubstr("another run, on the host")));
  EXPECT_TRUE(owner.is_held());
}

TEST_F(DirectoryLockTest, TakesOverFromAHostWithoutAHeartbeat) {
  std::ofstream(lock_file) << "node7 0/0 1 5\n";
  EXPECT_TRUE(DirectoryLock(directory, std::chrono::milliseconds(20)).is_held());
}

TEST_F(DirectoryLockTest, NoticesATakeoverAndLeavesTheNewLockFile) {
  std::optional<DirectoryLock> lock(directory);
  std::filesystem::remove(lock_file);
  std::ofstream(lock_file) << "node7 0/0 1 0\n";

  EXPECT_FALSE(lock->is_held());
  lock.reset();
  EXPECT_TRUE(std::filesystem::exists(lock_file));
}

}  // namespace
}  // namespace equipart
