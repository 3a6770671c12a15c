#include <petscdmda.h>

#include <cmath>

#include "equipart/space/halo.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

TEST(Grid, IntegratesOnOblongCellsInEachDimension) {
  EXPECT_NEAR(integral(sample(Grid(test::comm(), test::box({13}, {2})), "x")), 2, 1e-14);
  EXPECT_NEAR(integral(sample(Grid(test::comm(), test::box({301, 7}, {2, 3})), "x * y")), 9, 1e-13);
  EXPECT_NEAR(integral(sample(Grid(test::comm(), test::box({5, 4, 9}, {2, 3, 4})), "x * y * z")), 72, 1e-13);
}

TEST(Grid, HasTheLayoutOfItsDmda) {
  for (const int dimension : {1, 2, 3}) {
    const Grid grid(test::comm(), unit_box(dimension, 11));
    DMDALocalInfo info{};
    DMDAGetLocalInfo(grid.dmda(), &info);
    const auto range = [](PetscInt first, PetscInt count) {
      return Range{static_cast<int>(first), static_cast<int>(first + count)};
    };
    EXPECT_EQ(grid.owned(),
              (Box{{range(info.xs, info.xm), range(info.ys, info.ym), range(info.zs, info.zm)}}));
  }
}

TEST(Grid, AMaskLeavesOnlyItsCells) {
  const Grid whole(test::comm(), test::box({10, 12}, {10, 12}));
  const Grid grid = whole.masked(sample(whole, "y < 2 and abs(x - 5) > 3"));  // most ranks get no site

  EXPECT_EQ(grid.measure()->global_size(), 8);
  EXPECT_EQ(integral(sample(grid, "x + 100 * y")), 8 * 105);
  const std::vector<double> values = test::gathered(grid, sample(grid, "x"));
  EXPECT_EQ(values[18], 8.5);
  EXPECT_TRUE(std::isnan(values[15]));
  EXPECT_THAT(test::refusal([&] { (void)whole.masked(sample(whole, "x < 0")); }), HasSubstr("no cell"));
}

TEST(Grid, RefusesWhatCannotBeLaidOut) {
  const auto refusal = [](const Geometry& geometry) {
    return test::refusal([&] { Grid(test::comm(), geometry); });
  };
  EXPECT_THAT(refusal(test::box({8, 8}, {1, -1})), HasSubstr("from 0 to -1 along y"));
  EXPECT_THAT(refusal(test::box({1 << 30, 1 << 30, 1 << 30})), HasSubstr("-bit indices"));
  if (test::comm().size() > 1) {
    EXPECT_THAT(refusal(test::box({1, 1})), HasSubstr("cannot be split"));
  }
}

TEST(Grid, ADensityMustBeFiniteAndNotNegativeOrZero) {
  const Grid grid(test::comm(), test::box({16}, {16}));
  const auto refusal = [&](const char* formula) {
    return test::refusal([&] { test::density(grid, formula); });
  };
  EXPECT_THAT(refusal("15 - x"), HasSubstr("is -0.5 at x = 15.5"));
  EXPECT_THAT(refusal("sqrt(15 - x)"), HasSubstr("is NaN at x = 15.5"));
  EXPECT_THAT(refusal("1 / (x - 0.5)"), HasSubstr("is inf at x = 0.5"));
  EXPECT_THAT(refusal("0"), HasSubstr("zero everywhere"));
}

// The halo is wider than the whole grid, so it passes several ranks and is reflected several times.
TEST(Halo, HoldsTheNeighboursCellsAndTheirMirrorImages) {
  const Triple sizes{7, 6, 5};
  const auto label = [&](int i, int j, int k) {
    double sum = 0;
    Triple index{i, j, k};
    for (int axis = 0; axis < 3; ++axis) {
      while (index[axis] < 0 || index[axis] >= sizes[axis])
        index[axis] = (index[axis] < 0 ? 0 : 2 * sizes[axis]) - 1 - index[axis];
      sum = 10 * sum + index[axis];
    }
    return sum;
  };
  const Partition partition(test::comm(), 3, sizes);
  for (const int width : {1, 3, 9}) {
    Block<double> block(with_halo(partition, width, width), -1);
    const Box owned = partition.owned();
    for_each_row(owned, [&](int j, int k) {
      for (int i = owned[0].begin; i < owned[0].end; ++i) *block.at(i, j, k) = label(i, j, k);
    });

    fill_halo(partition, block, width, width);

    int wrong = 0;
    for_each_row(block.box(), [&](int j, int k) {
      for (int i = block.box()[0].begin; i < block.box()[0].end; ++i)
        wrong += *block.at(i, j, k) != label(i, j, k) ? 1 : 0;
    });
    EXPECT_EQ(test::comm().sum(wrong), 0) << width;
  }
}

}  // namespace
}  // namespace equipart
