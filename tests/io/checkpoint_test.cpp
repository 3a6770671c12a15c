#include "equipart/io/checkpoint.hpp"

#include <random>

#include "support/support.hpp"

namespace equipart {
namespace {

struct State {
  Field field;
  std::vector<double> list{}, empty{};
  int count = 0;

  void operator()(Archive& archive) {
    archive.field("field", field);
    archive.numbers("list", list);
    archive.numbers("empty", empty);
    archive.scalars("count", count);
  }
};

Grid holed(const Comm& comm, const std::vector<int>& cells) {
  const Grid whole(comm, test::box(cells));
  return whole.masked(sample(whole, "abs(x - 0.4) > 0.1"));
}

TEST(CheckpointTest, LoadsOnOtherRanksInEveryDimension) {
  const test::Scratch scratch;
  for (const std::vector<int>& cells : {std::vector{41}, {17, 12}, {9, 8, 7}}) {
    const Grid shared = holed(test::comm(), cells), alone = holed(MPI_COMM_SELF, cells);
    const char* formula = std::array{"sin(9*x)", "sin(9*x) + y", "sin(9*x) + y * z"}[cells.size() - 1];
    State saved{sample(shared, formula), {0.1, -1e300}, {}, 7}, loaded{Field(), {}, {3}};
    Checkpoint::save(test::comm(), scratch / "c.h5", "a = 1\n", &shared, std::ref(saved));

    const Checkpoint checkpoint(MPI_COMM_SELF, scratch / "c.h5");
    checkpoint.load(alone, std::ref(loaded));
    EXPECT_EQ(checkpoint.problem(), "a = 1\n");
    EXPECT_TRUE(test::all_close(test::gathered(alone, loaded.field), test::gathered(shared, saved.field), 0));
    EXPECT_EQ(loaded.list, saved.list);
    EXPECT_TRUE(loaded.empty.empty());
    EXPECT_EQ(loaded.count, 7);
    MPI_Barrier(test::comm().get());
  }
}

// Some bytes of an HDF5 file are padding, so a flipped bit may also do no harm.
TEST(CheckpointTest, AFlippedBitOrALostTailNeverGivesOtherValues) {
  const test::Scratch scratch;
  const Grid grid(test::comm(), test::box({30, 20}));
  State saved{sample(grid, "x * y"), {1, 2, 3}};
  Checkpoint::save(test::comm(), scratch / "whole.h5", "a = 1\n", &grid, std::ref(saved));
  const std::string whole = test::read_text(scratch / "whole.h5");

  std::mt19937 random(5);
  int caught = 0;
  for (int trial = 0; trial < 60; ++trial) {
    std::string bytes = whole;
    const std::size_t place = random() % bytes.size();
    bytes[place] = static_cast<char>(bytes[place] ^ (1 << random() % 8));
    const auto path =
        scratch.write(fmt::format("{}.h5", trial), trial % 10 == 0 ? whole.substr(0, place) : bytes);
    try {
      State loaded;
      const Checkpoint checkpoint(test::comm(), path);
      checkpoint.load(grid, std::ref(loaded));
      EXPECT_EQ(test::max_difference(loaded.field, saved.field), 0);
      EXPECT_EQ(loaded.list, saved.list);
      EXPECT_EQ(checkpoint.problem(), "a = 1\n");
    } catch (const InputError&) {
      ++caught;
    }
  }
  EXPECT_GT(caught, 35);
}

}  // namespace
}  // namespace equipart
