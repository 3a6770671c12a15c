#include "equipart/estimation/kernel.hpp"

#include <numbers>

#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

Events scattered(int dimension, int count, const std::function<double(Random&)>& place) {
  Events events;
  Random random(dimension, count);
  for (int axis = 0; axis < dimension; ++axis) {
    for (int n = 0; n < count; ++n) events.places[axis].push_back(place(random));
  }
  return events;
}

/// dX = 0.5 dt + 0.8 dW from 0, recorded at 40 times up to 2.
Events wiener_paths(int paths) {
  Events events;
  for (int path = 0; path < paths; ++path) {
    Random random(7, path);
    double x = 0;
    for (int step = 1; step <= 40; ++step) {
      events.places[0].push_back(x += 0.5 * 0.05 + 0.8 * std::sqrt(0.05) * random.normal());
      events.times.push_back(0.05 * step);
    }
  }
  return events;
}

/// The reference gives the variance.
KernelOptions uncorrected(double variance) {
  return {.bandwidths = {std::sqrt(variance)}, .keeps_mass = false, .time_bandwidth = std::sqrt(variance)};
}

const Geometry line{.cells = {400, 1, 1}, .lower = {-5, 0, 0}, .upper = {7, 1, 1}};

TEST(KernelEstimate, MatchesKdeSamples) {
  const Events events{.places = {{{0.1, 0.6, 0.4, -0.3, 0.2, 1.1}}}, .times = {0.5, 1.0, 1.5, 0.5, 1.0, 1.5}};
  const ExactValues values =
      sum_kernels(test::comm(), line, source_of(events),
                  {.places = {{{0.0, 0.5, 1.0}}}, .times = {0.5, 1.2, 2.0}}, uncorrected(0.09));
  EXPECT_TRUE(
      test::all_close(values.joint, {0.5268311269030409, 0.5682051654213315, 0.079967411685975}, 1e-10));
  EXPECT_TRUE(test::all_close(values.conditional,
                              {0.9483686768983224, 0.8702336636153095, 0.7124334400637145}, 1e-10));
}

TEST(KernelEstimate, MatchesKdeWiener) {
  const Events events = wiener_paths(20000);
  const ExactValues values =
      sum_kernels(test::comm(), line, source_of(events),
                  {.places = {{{0.3, 0.5, 1.2, 1.0}}}, .times = {0.5, 1.0, 1.0, 2.0}}, uncorrected(0.02));
  EXPECT_TRUE(test::all_close(
      values.joint, {0.34531268517809843, 0.24630631582280538, 0.16685238679005723, 0.10219060024093433},
      0.06));
  EXPECT_TRUE(test::all_close(
      values.conditional, {0.6908792192050498, 0.4926126316467352, 0.3337047735808762, 0.3582343752215527},
      0.06));
}

TEST(KernelEstimate, ItsErrorOnWienerPathsFallsAsTheSampleGrows) {
  const Grid grid(test::comm(), line);
  const Field truth = test::density(grid, "exp(-(x - 0.5)^2 / (2 * 0.64))");
  double error = INFINITY;
  for (const int paths : {50, 1000, 20000}) {
    const Events events = wiener_paths(paths);
    const KernelEstimate estimate = estimate_by_kernels(
        grid, source_of(events), {.times = {1}, .time_bandwidth = 0.05, .period = {{0, 2}}});
    const double now = test::max_difference(estimate.densities[0], truth);
    EXPECT_LT(now, 0.7 * std::exchange(error, now)) << paths;
    EXPECT_NEAR(estimate.time_densities[0], 0.5, 1e-6);
  }
  EXPECT_LT(error, 0.02);
}

TEST(KernelEstimate, OnTheGridIsNearTheExactSumForEveryKernel) {
  for (const auto& cells : std::vector<std::vector<int>>{{300}, {70, 60}, {24, 22, 20}}) {
    const Grid grid(test::comm(), test::box(cells));
    const int dimension = grid.dimension();
    Events events = scattered(dimension, 400, [](Random& random) { return std::pow(random.uniform(), 2); }),
           centres;
    events.weights = events.places[0];
    for_each_row(grid.partition().whole(), [&](int j, int k) {
      for (int i = 0; i < cells[0]; ++i) {
        for (int axis = 0; axis < dimension; ++axis)
          centres.places[axis].push_back(grid.geometry().centre(axis, Triple{i, j, k}[axis]));
      }
    });
    const double binning_error =
        0.03 * std::pow(1 / (0.12 * cells.back()), 2);  // of second order in cell / bandwidth
    for (int shape = 0; shape < (dimension == 1 ? 5 : 1); ++shape) {
      for (const bool keeps_mass : {true, dimension > 1}) {
        const KernelOptions options{static_cast<KernelShape>(shape), std::vector<double>(dimension, 0.12),
                                    keeps_mass};
        const KernelEstimate estimate = estimate_by_kernels(grid, source_of(events), options);
        const std::vector<double> exact =
            sum_kernels(test::comm(), grid.geometry(), source_of(events), centres, options).joint;
        EXPECT_TRUE(
            test::all_close(test::gathered(grid, estimate.densities[0]), exact, 0,
                            (shape == 4 ? 0.02 : std::max(0.003, binning_error)) * std::ranges::max(exact)))
            << dimension << shape;
        EXPECT_EQ(std::abs(integral(estimate.densities[0]) - 1) < 1e-12, keeps_mass);
      }
    }
  }
}

TEST(KernelEstimate, KeepsEachPiecesMassWithinAMask) {
  Grid grid(test::comm(), test::box({50, 40}));
  grid = grid.masked(sample(grid, "abs(x - 0.5) > 0.02"));
  const Events events{.places = {{{0.46, 0.47, 0.9, 0.5, 1.5}, {0.1, 0.9, 0.5, 0.5, 0.5}}},
                      .weights = {1, 2, 1, 5, 7}};
  KernelEstimate estimate = estimate_by_kernels(grid, source_of(events), {.bandwidths = {0.1, 0.2}});
  EXPECT_EQ(estimate.counts.outside, 2);
  EXPECT_EQ(estimate.counts.weight_outside, 12);
  Field left = sample(grid, "x < 0.5");
  std::ranges::transform(left, estimate.densities[0], left.begin(), std::multiplies());
  EXPECT_NEAR(integral(left), 0.75, 1e-6);
  EXPECT_NEAR(
      integral(
          estimate_by_kernels(grid, source_of(events), {KernelShape::biweight, {0.1, 0.2}}).densities[0]),
      1, 1e-12);
}

TEST(KernelEstimate, ChoosesTheBestBandwidthForANormalDensityAndANarrowerOneForTwo) {
  const Grid grid(test::comm(), line);
  const Events one = scattered(1, 20000, [](Random& random) { return random.normal(); });
  const Events two =
      scattered(1, 20000, [](Random& random) { return 0.2 * random.normal() + 3 * random.below(2); });
  const double best = std::pow(4 / (3 * 20000.0), 0.2);
  EXPECT_NEAR(estimate_by_kernels(grid, source_of(one)).bandwidths[0] / best, 1, 0.07);
  // Two far bumps are half as curved as one.
  EXPECT_NEAR(estimate_by_kernels(grid, source_of(two)).bandwidths[0] / (0.2 * std::pow(2, 0.2) * best), 1,
              0.25);
}

TEST(KernelEstimate, RefusesWhatCannotBeEstimated) {
  const Grid grid(test::comm(), line);
  const auto refusal = [&](const Events& events, const KernelOptions& options) {
    return test::refusal([&] { static_cast<void>(estimate_by_kernels(grid, source_of(events), options)); });
  };
  EXPECT_THAT(refusal({.places = {{{9.0}}}}, {}), HasSubstr("of 1 events, 0 lie inside"));
  EXPECT_THAT(refusal({.places = {{{1.0}}}}, {.bandwidths = {-1}}), HasSubstr("bandwidth along x is -1"));
  EXPECT_THAT(refusal({.places = {{{1.0}}}, .times = {0}}, {.times = {50}, .time_bandwidth = 1}),
              HasSubstr("no event lies near the time 50"));
}

}  // namespace
}  // namespace equipart
