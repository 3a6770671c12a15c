#include "equipart/io/checkpoint.hpp"
#include "equipart/transform/transform.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

struct TransformCase {
  std::vector<int> cells;
  const char* mask;
  Outside outside = Outside::sea;
  std::optional<double> tolerance{};
  std::vector<double> times{};
};

class ResumableTransform {
 public:
  ResumableTransform(const Comm& comm, const TransformCase& problem)
      : grid_(make_grid(comm, problem)),
        solver_(grid_, test::density(grid_, "0.2 + (sin(9 * x * y + 5 * x) > 0) + x"),
                {.outside = problem.outside, .times = problem.times}, problem.tolerance) {}

  /// Returns the number of steps taken.
  int take_steps(int max_count) {
    int count = 0;
    while (count < max_count && solver_.advance()) ++count;
    return count;
  }

  void save(const std::filesystem::path& path) {
    Checkpoint::save(grid_.comm(), path, "a = 1\n", nullptr,
                     [&](Archive& archive) { solver_.keep(archive); });
  }
  void load(const std::filesystem::path& path) {
    Checkpoint(grid_.comm(), path).load(nullptr, [&](Archive& archive) { solver_.keep(archive); });
  }

  /// The coordinates of all corners, and then the cell error.
  std::vector<double> gather_result() {
    const Transform result = solver_.take_result();
    std::vector<double> values;
    for (const Block<double>& coordinates : result.map) {
      const Block<double> all = test::gathered(grid_.partition().corners(), coordinates);
      values.insert(values.end(), all.data(), all.data() + all.box().count());
    }
    values.push_back(result.quality.cell_error);
    return values;
  }

 private:
  static Grid make_grid(const Comm& comm, const TransformCase& problem) {
    const Grid box(comm, test::box(problem.cells));
    return box.masked(sample(box, problem.mask));
  }

  Grid grid_;
  TransformSolver solver_;
};

class TransformResume : public testing::TestWithParam<TransformCase> {};

TEST_P(TransformResume, RepeatsTheRemainingStepsBitForBitAndLoadsOnOneRank) {
  constexpr int all_steps = 1 << 20, checkpoint_count = 4;
  const test::Scratch scratch;
  const std::filesystem::path path = scratch / "checkpoint.h5";
  ResumableTransform unbroken(test::comm(), GetParam());
  const int step_count = unbroken.take_steps(all_steps);
  const std::vector<double> expected = unbroken.gather_result();
  ASSERT_GE(step_count, checkpoint_count);

  // Each run starts from the checkpoint of the one before.
  int steps_done = 0;
  for (int index = 0; index < checkpoint_count; ++index) {
    ResumableTransform run(test::comm(), GetParam());
    if (index > 0) run.load(path);
    steps_done += run.take_steps(1 + index * (step_count - 2) / (checkpoint_count - 1) - steps_done);
    run.save(path);
    if (index != checkpoint_count / 2) continue;
    ResumableTransform serial(MPI_COMM_SELF, GetParam());
    serial.load(path);
    serial.take_steps(all_steps);
    EXPECT_TRUE(test::all_close(serial.gather_result(), expected, 0, 1e-3));
  }
  ResumableTransform last(test::comm(), GetParam());
  last.load(path);

  EXPECT_EQ(steps_done + last.take_steps(all_steps), step_count);
  EXPECT_TRUE(test::all_close(last.gather_result(), expected, 0));
}

INSTANTIATE_TEST_SUITE_P(Stages, TransformResume,
                         testing::Values(TransformCase{{301, 203}, "x < 0.4"},
                                         TransformCase{{37, 21, 19}, "1"},
                                         TransformCase{{45, 38}, "1", Outside::sea, 1e-3},
                                         TransformCase{{30, 26}, "x < y + 0.5", Outside::wall},
                                         TransformCase{{30, 26}, "x < y + 0.5", Outside::wall, 0.02},
                                         TransformCase{{22, 18}, "1", Outside::sea, {}, {0.001, 0.01}}));

}  // namespace
}  // namespace equipart
