#include "equipart/runtime/memory.hpp"

#include "support/support.hpp"

namespace equipart {
namespace {

/// To within a hundredth, by bisection.
double find_largest_accepted_bytes() {
  double accepted = 1, refused = 1e15;
  while (refused > 1.01 * accepted) {
    const double bytes = std::sqrt(accepted * refused);
    try {
      require_memory(MPI_COMM_SELF, bytes, "a job");
      accepted = bytes;
    } catch (const InputError&) {
      refused = bytes;
    }
  }
  return accepted;
}

TEST(SharedMemoryAccount, CountsTheOtherGroupsOnTheNodeUntilTheyRelease) {
  const Comm comm = test::comm();
  const double bytes = 0.6 * find_largest_accepted_bytes();
  const auto require = [&] { require_memory(MPI_COMM_SELF, bytes, "a member"); };
  SharedMemoryAccount account(comm, comm.rank());

  if (comm.is_root()) {
    EXPECT_NO_THROW(require());
  }
  MPI_Barrier(comm.get());
  if (!comm.is_root()) {
    EXPECT_THAT(test::refusal(require), testing::HasSubstr("other members of the sweep"));
  }
  MPI_Barrier(comm.get());
  account.release();
  MPI_Barrier(comm.get());
  if (comm.rank() == comm.size() - 1) {
    EXPECT_NO_THROW(require());
  }
}

}  // namespace
}  // namespace equipart
