#include "equipart/runtime/memory.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

TEST(Comm, AFailureOnTheLastRankIsThrownOnAll) {
  const Comm comm = test::comm();
  const auto fail_on_last = [&] {
    if (comm.rank() == comm.size() - 1) throw InputError("rank {} failed", comm.rank());
  };
  EXPECT_EQ(test::refusal([&] { comm.agree(fail_on_last); }), fmt::format("rank {} failed", comm.size() - 1));
  EXPECT_THROW(comm.on_root([] { throw OutputError("disk full"); }), OutputError);
}

TEST(Comm, SumsTheRanksBefore) {
  const Comm comm = test::comm();
  EXPECT_EQ(comm.sum_before(comm.rank() + 1), comm.rank() * (comm.rank() + 1) / 2);
}

TEST(Memory, RefusesWhatOneRankCannotHold) {
  EXPECT_NO_THROW(require_memory(test::comm(), 1e6, "a job"));
  EXPECT_THAT(test::refusal([] { require_memory(test::comm(), test::comm().is_root() ? 1e17 : 0, "a job"); }),
              HasSubstr("a job needs about"));
}

}  // namespace
}  // namespace equipart
