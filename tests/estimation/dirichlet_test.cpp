#include "equipart/estimation/dirichlet.hpp"

#include <cmath>

#include "equipart/allocation/allocate.hpp"
#include "equipart/estimation/kernel.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

TEST(DirichletReference, Static) {
  const Grid grid(test::comm(), test::box({4}, {4}));
  Dirichlet belief(test::density(grid, "if(x < 1, 1, if(x < 2, 2, if(x < 3, 0.5, 4)))"), 7.5);
  const Events events{{{{0, 2, 0, 1, 0, 0, 3, 2, 0}}}};
  belief.observe(grid, source_of(events));
  Field p(grid.measure());
  belief.predict(p);
  EXPECT_TRUE(test::all_close(
      test::gathered(grid, p),
      {0.36363636363636365, 0.18181818181818182, 0.15151515151515152, 0.30303030303030304}, 1e-10));
  EXPECT_TRUE(test::all_close(test::gathered(grid, allocate(p, Model("1/S", {"integral(S) = 10"})).resource),
                              {3.0623416807294124, 2.1654025687539766, 1.976733054976974, 2.7955226955396375},
                              1e-10));
}

// The chance of the left half is Beta(1, 1), and then Beta(3, 2).
TEST(Dirichlet, GivesTheEvidenceAndTheSpreadOfACoin) {
  const Grid grid(test::comm(), test::box({4}, {2}));
  Dirichlet belief(test::density(grid, "abs(x - 1) < 0.5"), 2);
  const Events events{{{{0.7, 1.2, 0.8}}}};
  belief.observe(grid, source_of(events));
  EXPECT_NEAR(belief.log_evidence(), std::log(1.0 / 2 * 1 / 3 * 2 / 4 / std::pow(0.5, 3)), 1e-13);
  EXPECT_TRUE(test::all_close(test::gathered(grid, belief.deviation()), {0, 0.4, 0.4, 0}, 1e-13));
}

TEST(Dirichlet, CountsEventsOutsideTheBoxAndTheMask) {
  const Grid whole(test::comm(), test::box({6, 5, 4}, {6, 5, 4}));
  const Grid grid = whole.masked(sample(whole, "abs(x - 3) > 1"));
  Dirichlet belief(test::density(grid, "1"), 1);
  const Events events{.places = {{{6, 1.5, 2.5, -0.1, 4}, {5, 2.5, 1, 1, 0}, {4, 1.5, 1, 1, 0}}},
                      .weights = {2, 3, 5, 7, 11}};
  const EventCount count = belief.observe(grid, source_of(events));
  EXPECT_EQ(count.inside, 3);
  EXPECT_EQ(count.outside, 2);
  const std::vector<double> counts = test::gathered(grid, belief.counts());
  EXPECT_THAT((std::array{counts.back(), counts[1 + 2 * 6 + 30], counts[4]}), testing::ElementsAre(2, 3, 11));
  EXPECT_EQ(integral(belief.counts()), 16);
}

TEST(Dirichlet, AgreesWithAHistogramThatACellHoldsItsLowerFace) {
  const Grid whole(test::comm(), test::box({100}, {1}));
  Events events;
  for (int face = 0; face < 100; ++face) events.places[0].push_back(face / 100.0);
  for (const int first : {0, 29}) {
    const Grid grid = whole.masked(sample(whole, fmt::format("100 * x > {}", first)));
    Dirichlet belief(test::density(grid, "1"), 1);
    EXPECT_EQ(belief.observe(grid, source_of(events)).outside, first);
    for (const double count : belief.counts()) EXPECT_EQ(count, 1);

    const KernelEstimate histogram = estimate_by_kernels(grid, source_of(events), {.bandwidths = {0}});
    EXPECT_EQ(histogram.counts.outside, first);
    for (const double density : histogram.densities[0]) EXPECT_NEAR(density, 100.0 / (100 - first), 1e-12);
  }
}

}  // namespace
}  // namespace equipart
