#include <cmath>

#include "equipart/transform/transform.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

/// The snapshots of a transform, on the sites of `shown`.
std::vector<Field> snapshots(const Grid& grid, const Field& density, Outside outside,
                             const std::vector<double>& times, const Grid& shown) {
  std::vector<Field> fields;
  const auto keep = [&](double time, const Block<double>& values) {
    EXPECT_EQ(time, times.at(fields.size()));
    Block<double> own(grid.owned());
    copy(values, grid.owned(), own);
    fields.push_back(shown.to_field(std::move(own)));
  };
  (void)transform(grid, density, {.outside = outside, .times = times, .snapshot = keep});
  EXPECT_EQ(fields.size(), times.size());
  return fields;
}

TEST(Snapshots, CosinesDecayAtTheirOwnRatesBehindWalls) {
  for (const Geometry& geometry :
       {test::box({120}, {3}), test::box({120, 50}, {3, 2}), test::box({60, 20, 8}, {3, 2, 1})}) {
    const Grid whole(test::comm(), geometry), grid = whole.masked(sample(whole, "x < 2"));
    const bool is_line = geometry.dimension == 1;
    const auto exact = [&](double t) {
      return sample(
          grid,
          fmt::format(
              "2 + cos(pi * x / 2) * exp(-pi^2 / 4 * {0}) + 0.5 * cos(pi * x) * {1} * exp(-{2} * pi^2 * {0})",
              t, is_line ? "1" : "cos(pi * y / 2)", is_line ? 1 : 1.25));
    };
    const std::vector<double> times{0, 1e-5, 0.03, 0.031, 0.5, 1e30};
    const std::vector<Field> found = snapshots(grid, exact(0), Outside::wall, times, grid);
    for (std::size_t n = 0; n < found.size(); ++n) {
      EXPECT_LT(test::max_difference(found[n], exact(times[n])), 1e-3)
          << geometry.describe() << ", " << times[n];
    }
  }
}

TEST(Snapshots, AGaussianSpreadsOverTheSea) {
  const Grid whole(test::comm(), test::box({128, 128}, {2000, 2000}));
  const Grid island = whole.masked(sample(whole, "hypot(x - 1000, y - 1000) < 400"));
  const auto bump = [](double t) {
    return fmt::format("{} * exp(-((x - 1000)^2 + (y - 1000)^2) / {})", 2000 / (2000 + t), 4 * (2000 + t));
  };
  // The sea has the island's mean. The small step at the coast is too far away to reach the centre in time.
  const Field density = sample(island, "1 + " + bump(0));
  const std::vector<Field> found = snapshots(island, density, Outside::sea, {0, 4000, 1e9}, whole);

  const double mean = integral(density) / island.measure()->total();
  const std::vector<double> start = test::gathered(whole, found.at(0)),
                            later = test::gathered(whole, found.at(1));
  const std::size_t centre = 64 * 128 + 64;
  EXPECT_NEAR(start[0], mean, 1e-12);
  EXPECT_NEAR(later[centre], test::gathered(whole, sample(whole, "1 + " + bump(4000)))[centre], 3e-3);
  EXPECT_LT(test::max_difference(found.at(2), Field(whole.measure(), mean)), 1e-5);
}

TEST(Snapshots, KeepTheMassOfEachPieceAndStayPositive) {
  const Grid whole(test::comm(), test::box({67, 59}));
  const Grid grid = whole.masked(sample(whole, "abs(hypot(x - 0.5, y - 0.5) - 0.3) > 0.02"));
  const Grid disc = whole.masked(sample(whole, "hypot(x - 0.5, y - 0.5) < 0.28"));
  const char* rough = "1e-3 + 1e3 * (sin(977 * x * (1 + y)) > 0.999) * (1 + 9 * x)";
  for (const Grid& part : {grid, disc}) {
    const double mass = integral(sample(part, rough));
    for (const Field& q : snapshots(grid, sample(grid, rough), Outside::wall, {1e-4, 1e-3, 0.01, 10}, part)) {
      EXPECT_NEAR(integral(q) / mass, 1, 1e-10);
      EXPECT_GT(extremes(q).low, 0.9e-3);
    }
  }
}

TEST(Snapshots, RefuseTimesThatDoNotAscendFromZero) {
  const Grid grid(test::comm(), unit_box(2, 8));
  for (const std::vector<double>& times :
       {std::vector{-1.0, 2.0}, {2.0, 1.0}, {1.0, 1.0}, {NAN}, {1.0, INFINITY}}) {
    EXPECT_THAT(test::refusal([&] { (void)transform(grid, sample(grid, "1 + x"), {.times = times}); }),
                testing::HasSubstr("ascend"));
  }
}

}  // namespace
}  // namespace equipart
