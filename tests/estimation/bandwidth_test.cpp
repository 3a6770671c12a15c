#include <numbers>

#include "equipart/estimation/kernel.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

/// Normal clusters in the unit square, whose deviations run from `narrowest` to `widest`.
struct ClusterSample {
  ClusterSample(int cluster_count, double narrowest, double widest, int event_count) {
    Random random(cluster_count);
    for (int cluster = 0; cluster < cluster_count; ++cluster) {
      const std::array centre{0.15 + 0.7 * random.uniform(), 0.15 + 0.7 * random.uniform()};
      const double deviation = narrowest * std::pow(widest / narrowest, random.uniform());
      formula += fmt::format(" + exp(-((x - {0})^2 + (y - {1})^2) / (2 * {2}^2)) / {2}^2", centre[0],
                             centre[1], deviation);
      for (int n = 0; n < 2 * event_count / cluster_count; ++n)
        events.places[n % 2].push_back(centre[n % 2] + deviation * random.normal());
    }
  }

  Events events;
  std::string formula = "0";
};

TEST(AutomaticBandwidth, HasNearlyLeastL1ErrorOnClusters) {
  const Grid grid(test::comm(), unit_box(2, 200));
  for (const ClusterSample& clusters :
       {ClusterSample(50, 0.008, 0.008, 5000), ClusterSample(10, 0.006, 0.05, 3000)}) {
    const Field truth = test::density(grid, clusters.formula);
    const auto compute_error = [&](std::vector<double> bandwidths) {
      Field error = std::move(
          estimate_by_kernels(grid, source_of(clusters.events), {.bandwidths = std::move(bandwidths)})
              .densities[0]);
      std::ranges::transform(error, truth, error.begin(), std::minus());
      return mean_magnitude(error);
    };
    double least = INFINITY;
    for (int n = 0; n < 12; ++n)
      least = std::min(least, compute_error(std::vector(2, 0.002 * std::pow(1.25, n))));
    EXPECT_LT(compute_error({}), 1.3 * least);
  }
}

TEST(AutomaticBandwidth, FollowsChangeOfUnitOriginAndAxisOrder) {
  const Events events = ClusterSample(30, 0.01, 0.02, 3000).events;
  const std::vector<double> expected =
      estimate_by_kernels({test::comm(), test::box({120, 100})}, source_of(events)).bandwidths;
  Events twin{.places = {events.places[1], events.places[0]}};
  for (double& x : twin.places[0]) x = 5e5 + 1000 * x;
  const Grid grid(test::comm(), {2, {100, 120, 1}, {5e5, 0, 0}, {5e5 + 1000, 1, 1}});
  EXPECT_TRUE(test::all_close(estimate_by_kernels(grid, source_of(twin)).bandwidths,
                              {1000 * expected[1], expected[0]}, 1e-6));
}

// The best bandwidth for a normal density in 2D is its deviation times n^(-1/6).
TEST(AutomaticBandwidth, IgnoresStrayEventsAndRepeatedLocations) {
  const Grid grid(test::comm(), {2, {400, 400, 1}, {-1, -1, 0}, {3, 3, 1}});
  Events events = ClusterSample(1, 0.06, 0.06, 1000).events;
  for (std::vector<double>& values : std::span(events.places).first(2)) {
    values.append_range(std::vector(values.begin(), values.begin() + 300));
    values.push_back(2.9);
  }
  EXPECT_TRUE(test::all_close(estimate_by_kernels(grid, source_of(events)).bandwidths,
                              std::vector(2, 0.06 * std::pow(1000, -1.0 / 6)), 0.3));
}

// As in records of fires: y is the centre of a district, and x is scattered a little beside it.
TEST(AutomaticBandwidth, DoesNotTakeRoundedCoordinatesForClusters) {
  const Grid grid(test::comm(), unit_box(2, 256));
  const Events exact = ClusterSample(1, 0.08, 0.08, 4000).events;
  const std::vector<double> expected = estimate_by_kernels(grid, source_of(exact)).bandwidths;
  for (const double step : {0.005, 0.02}) {
    Events rounded = exact;
    for (double& x : rounded.places[0]) x = std::lerp(step * std::round(x / step), x, 0.3);
    for (double& y : rounded.places[1]) y = step * std::round(y / step);
    EXPECT_TRUE(test::all_close(estimate_by_kernels(grid, source_of(rounded)).bandwidths, expected, 0.3))
        << step;
  }
}

TEST(SphericalKernel, IsRoundOnTheGroundAtEachLatitude) {
  const Grid box(test::comm(), {2, {100, 280, 1}, {-10, 0, 0}, {10, 70, 1}});
  const Events events{.places = {{{0.1, 0.1}, {10.125, 60.125}}}};
  for (const Grid& grid : {box, box.masked(sample(box, "x < 9"))}) {
    const KernelEstimate estimate =
        estimate_by_kernels(grid, source_of(events), {.bandwidths = {1, 1}, .is_spherical = true});
    for (const double latitude : events.places[1]) {
      const auto compute_moment = [&](std::string_view distance) {
        Field values = sample(grid, fmt::format("2 * (abs(y - {}) < 9) * ({})^2", latitude, distance));
        std::ranges::transform(values, estimate.densities[0], values.begin(), std::multiplies());
        return integral(values);
      };
      EXPECT_NEAR(compute_moment(fmt::format("(x - 0.1) * cos({} * pi / 180)", latitude)), 1, 0.02);
      EXPECT_NEAR(compute_moment(fmt::format("y - {}", latitude)), 1, 0.02);
    }
  }
}

}  // namespace
}  // namespace equipart
