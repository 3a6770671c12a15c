#include <cmath>

#include "io/scale.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

std::vector<std::string> labels(const Scale& scale) {
  std::vector<std::string> texts;
  for (const Tick& tick : ticks_on(scale, 4)) texts.push_back(tick.label);
  return texts;
}

TEST(Picture, TicksAreRoundAndScalesSuitTheValues) {
  EXPECT_THAT(labels({{-0.1, 0.75}}), testing::ElementsAre("0.0", "0.2", "0.4", "0.6"));
  EXPECT_THAT(labels({{0, 4e6}}), testing::ElementsAre("0", "1×10⁶", "2×10⁶", "3×10⁶", "4×10⁶"));
  EXPECT_THAT(labels(Scale::fitting({0, 0.005, 1, NAN, 20})),
              testing::ElementsAre("10⁻²", "10⁻¹", "10⁰", "10¹"));
  EXPECT_FALSE(Scale::fitting({-1, 0.001, 20}).logarithmic);
  EXPECT_NEAR(Scale::fitting({3, 3}).place(3), 0.5, 1e-12);
}

TEST(Picture, AThumbnailAveragesTheCellsOfAllRanks) {
  const Grid grid(test::comm(), test::box({3000, 4}, {3000, 2000}));
  const Image image = thumbnail(grid, grid.to_block(sample(grid, "x + y"), NAN));
  if (!test::comm().is_root()) return;
  ASSERT_EQ(image.values.size(), 1000 * 4);
  EXPECT_EQ(image.values.front(), 1.5 + 250);
  EXPECT_EQ(image.values.back(), 2998.5 + 1750);
}

}  // namespace
}  // namespace equipart
