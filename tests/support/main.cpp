#include <gtest/gtest.h>

#include "equipart/runtime/session.hpp"
#include "support/support.hpp"

namespace {

/// Ranks other than 0 report only their failures.
class FailuresOnly : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << equipart::test::comm().rank() << ": " << result;
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  testing::InitGoogleTest(&argc, argv);
  // A process that has started MPI cannot start a launcher.
  if (GTEST_FLAG_GET(filter).starts_with("Program")) return RUN_ALL_TESTS();

  const equipart::Session session;
  if (!equipart::test::comm().is_root()) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailuresOnly);
  }
  return equipart::test::comm().max(RUN_ALL_TESTS());
}
