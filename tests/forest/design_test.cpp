#include <numeric>

#include "equipart/forest/annealed.hpp"
#include "equipart/forest/direct.hpp"
#include "equipart/forest/statistics.hpp"
#include "forest/forest_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

double direct_yield(const Grid& grid, std::string_view formula) {
  const Field density = test::density(grid, formula);
  return take_census(grid, density, direct_forest(grid, density).trees).yield;
}

TEST(Census, MatchesFloodingOnEveryRankLayout) {
  for (int seed = 0;
       const auto& cells : std::vector<std::vector<int>>{{50}, {31, 27}, {90, 4}, {9, 10, 11}, {40, 3, 3}}) {
    for (const int percent : {0, 35, 60, 90, 100}) {
      Grid grid(test::comm(), test::box(cells));
      if (++seed % 2 == 0) grid = grid.masked(sample(grid, "abs(x - 0.3) > 0.05"));
      const Field density = test::density(grid, "1 + 5 * x");
      const Field trees =
          test::numbered(grid, [&](int cell) { return Random(seed, cell).below(100) < percent; });
      const Census census = take_census(grid, density, trees);
      const double loss = grid.geometry().plane_volume() * test::loss_by_flooding(grid.geometry().cells,
                                                                                  test::layout(grid, density),
                                                                                  test::layout(grid, trees));
      EXPECT_EQ(census.trees, std::ranges::count(test::layout(grid, trees), 1));
      EXPECT_NEAR(census.mean_event, loss, 1e-10) << seed;
    }
  }
}

TEST(Census, RefusesHalfATree) {
  const Grid grid(test::comm(), unit_box(1, 5));
  EXPECT_THAT(test::refusal([&] { require_forest(sample(grid, "(x > 0.8) / 2")); }),
              HasSubstr("0.5 at x = 0.9"));
}

// k equal stands on a line of n cells leave (n - k + 1) (1 - (n - k + 1) / (k n)) trees.
TEST(DirectForest, FindsTheOptimumOnAUniformLine) {
  constexpr double n = 2499;
  double best = 0;
  for (int k = 1; k < 200; ++k) best = std::max(best, (n - k + 1) * (1 - (n - k + 1) / (k * n)) / n);
  EXPECT_NEAR(direct_yield(Grid(test::comm(), unit_box(1, n)), "1"), best, 2e-5);
}

// Halving the longest diagonal into 32 stands, the best number for that rule, yields 0.91738.
TEST(DirectForest, BeatsPlainBisection) {
  EXPECT_GT(direct_yield(Grid(test::comm(), unit_box(2, 128)), "exp(-(x^2 + y^2))"), 0.9185);
}

TEST(DirectForest, FencesOffWhatCannotBurn) {
  const Grid grid(test::comm(), unit_box(2, 40));
  EXPECT_DOUBLE_EQ(direct_yield(grid, "abs(x - 0.51) < 0.01 and abs(y - 0.26) < 0.01"), 1599 / 1600.0);
}

TEST(DirectForest, IsTheSameOnAnyRanks) {
  for (const auto& cells :
       std::vector<std::vector<int>>{{3}, {700}, {300, 50}, {61, 97}, {24, 25, 26}, {3, 3}}) {
    const auto layout = [&](const Comm& comm) {
      Grid grid(comm, test::box(cells));
      grid = grid.masked(sample(grid, "abs(x - 0.3) > 0.02"));
      Field density = test::numbered(
          grid, [](int cell) { return std::exp(6 * Random(1, cell).uniform() + 1e-4 * cell); });
      normalize(density);
      return test::layout(grid, direct_forest(grid, density, {4}).trees);
    };
    if (cells[0] >= test::comm().size()) {
      EXPECT_TRUE(layout(test::comm()) == layout(MPI_COMM_SELF)) << cells[0];
    }
  }
}

TEST(ForestStatistics, TheDirectDesignShowsTheTheorysExponents) {
  const Grid grid(test::comm(), test::box({1024, 1024}, {3, 3}));
  const Field density = test::density(grid, "exp(-(x^2 + y^2))"), trees = direct_forest(grid, density).trees;
  const std::vector<ChanceBand> bands = breaks_by_chance(grid, density, trees);
  EXPECT_NEAR(fit_event_tail(take_census(grid, density, trees)).value_or(PowerFit{}).exponent, -1.5, 0.2);
  EXPECT_NEAR(fit_break_density(bands).value_or(PowerFit{}).exponent, 1 / 3.0, 0.04);
  EXPECT_NEAR(bands.back().break_density / bands.back().theory_break_density, 1, 0.15);
}

// Stands of equal chance, with sizes from Pareto's law, have a tail of that law's exponent.
TEST(ForestStatistics, TheIntervalCoversAKnownExponent) {
  constexpr int stands = 2000, trials = 200;
  int covered = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Random random(trial);
    Census census;
    for (int n = 0; n < stands; ++n)
      census.classes.push_back(
          {1e3 * std::pow(random.uniform(), -1 / 1.5), 1, 1.0 / stands, 1.0 / stands / stands});
    std::ranges::sort(census.classes, {}, &SizeClass::size);
    const Interval interval = fit_event_tail(census).value_or(PowerFit{}).confidence;
    covered += interval.low < -1.5 && -1.5 < interval.high ? 1 : 0;
  }
  EXPECT_THAT(covered, testing::AllOf(testing::Gt(0.88 * trials), testing::Lt(trials)));
  EXPECT_FALSE(fit_event_tail({}));
}

TEST(AnnealedForest, FindsTheBestOfAllForestsFromAnyStart) {
  for (const auto& cells : std::vector<std::vector<int>>{{15}, {5, 3}, {3, 2, 2}}) {
    const Grid grid(test::comm(), test::box(cells));
    const Field density = test::density(grid, "exp(-3 * x)");
    const std::vector<double> values = test::layout(grid, density);
    double best = 0;
    for (unsigned bits = 0; bits < 1U << values.size(); ++bits) {
      std::vector<double> trees(values.size());
      for (std::size_t cell = 0; cell < trees.size(); ++cell) trees[cell] = bits >> cell & 1;
      best = std::max(best,
                      std::popcount(bits) - grid.geometry().plane_volume() *
                                                test::loss_by_flooding(grid.geometry().cells, values, trees));
    }
    for (const char* start : {"0", "1", "x < 0.5"}) {
      AnnealedForest forest(grid, density, sample(grid, start), forest_annealing(grid));
      test::finish(forest);
      EXPECT_NEAR(take_census(grid, density, forest.design().trees).yield * std::ssize(values), best, 1e-9)
          << start;
    }
  }
}

TEST(AnnealedForest, ImprovesItsStartAndResumesToTheSameForest) {
  const Grid shared(test::comm(), unit_box(2, 40)), alone(MPI_COMM_SELF, shared.geometry());
  const Field density = test::density(shared, "exp(-2 * x - y)"),
              start = direct_forest(shared, density).trees;
  const AnnealOptions options{geometric_cooling(0.25, 0.01), 1000000};
  AnnealedForest first(shared, density, start, options),
      resumed(alone, test::density(alone, "exp(-2 * x - y)"), sample(alone, "0"), options);
  test::hand_over(shared, first, 30, alone, resumed);
  test::finish(first);
  test::finish(resumed);
  EXPECT_EQ(test::layout(shared, first.design().trees), test::layout(alone, resumed.design().trees));
  EXPECT_GT(take_census(shared, density, first.design().trees).yield,
            take_census(shared, density, start).yield);
}

}  // namespace
}  // namespace equipart
