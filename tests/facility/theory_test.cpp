#include "equipart/facility/theory.hpp"

#include "equipart/facility/service_areas.hpp"
#include "facility/facility_fixture.hpp"

namespace equipart::facility {
namespace {

std::vector<double> x_of(const Plan& plan) {
  std::vector<double> places(plan.sites.size());
  std::ranges::transform(plan.sites, places.begin(), [](const Place& site) { return site[0]; });
  return places;
}

// From Newton's method on the exact conditions for p = 2x.
TEST(FacilityTheory, FourOnALine) {
  const Grid grid(test::comm(), unit_box(1, 8192));
  const Plan medians = plan_for(grid, "2 * x", {.count = 4}),
             means = plan_for(grid, "2 * x", {.count = 4, .power = 2});
  EXPECT_TRUE(
      test::all_close(x_of(medians), {0.2972860573, 0.5435658910, 0.7435545478, 0.9196675962}, 0, 0.002));
  EXPECT_TRUE(
      test::all_close(x_of(means), {0.2504912733, 0.5009825467, 0.7149276358, 0.9093048032}, 0, 0.002));
  EXPECT_TRUE(
      test::all_close({medians.cost, means.cost}, {0.05355493585056305, 0.0041128093643718455}, 1e-4));
}

// The least of the integral of p V^(m/N) with that of 1/V at 50, from a convex solver.
TEST(FacilityTheory, TheBoundIsTheOptimumOfTheContinuum) {
  const std::array<std::array<double, 2>, 3> costs{{{0.01702542877503644, 0.0003211936501496068},
                                                    {0.12736300463769604, 0.017025428775036447},
                                                    {0.2512068867101796, 0.06489630932461428}}};
  for (const int dimension : {1, 2, 3}) {
    const Field density = test::density(Grid(test::comm(), unit_box(dimension, 6)), "exp(-3 * x)");
    for (const int power : {1, 2}) {
      EXPECT_NEAR(asymptotic_cost(density, dimension, power, 50) / cell_moment(dimension, power),
                  costs[dimension - 1][power - 1], 1e-10);
    }
  }
}

// One cell of the hexagonal and of the body-centred lattice is served from the corners and the middle of a
// box.
TEST(FacilityTheory, CellMomentsAreThoseOfTheBestLattices) {
  for (const Geometry& box :
       {test::box({4000}, {1}), test::box({200, 346}, {1, std::sqrt(3.0)}), unit_box(3, 61)}) {
    std::vector<Place> lattice{{box.upper[0] / 2, box.upper[1] / 2, 0.5}};
    for (int corner = 0; corner < 1 << box.dimension; ++corner)
      lattice.push_back({box.upper[0] * (corner & 1), box.upper[1] * (corner >> 1 & 1), 1.0 * (corner >> 2)});
    const Grid grid(test::comm(), box);
    for (const int power : {1, 2}) {
      const double cost = plan_for(grid, "1", {.count = 0, .power = power, .existing = lattice}).cost;
      EXPECT_NEAR(cost / asymptotic_cost(test::density(grid, "1"), box.dimension, power, 2), 1, 1e-3);
    }
  }
}

TEST(FacilityTheory, ManyFacilitiesHaveItsExponentAndNearlyItsCost) {
  for (const Geometry& box : {unit_box(1, 20000), unit_box(2, 300), unit_box(3, 56)}) {
    const Grid grid(test::comm(), box);
    const char* formula =
        std::array{"exp(-6 * x)", "exp(-3 * (x^2 + y^2))", "exp(-2 * (x^2 + y^2 + z^2))"}[box.dimension - 1];
    for (const int power : {1, 2}) {
      const Plan plan =
          plan_for(grid, formula, {.count = std::array{100, 500, 1000}[box.dimension - 1], .power = power});
      const auto exponent =
          measured_exponent(plan.populations, service_areas(grid, Surface(box), plan.sites).areas);
      ASSERT_TRUE(exponent);
      EXPECT_NEAR(exponent->value, 1.0 * box.dimension / (box.dimension + power), 0.03);
      EXPECT_NEAR(
          plan.cost / asymptotic_cost(test::density(grid, formula), box.dimension, power, plan.sites.size()),
          1.015, 0.02);
    }
  }
}

TEST(FacilityTheory, OtherSeedsEndAtAHigherCostUnlessRelocated) {
  const Grid grid(test::comm(), unit_box(2, 200));
  for (const int power : {1, 2}) {
    const auto cost = [&](double shift, bool relocates) {
      return plan_for(grid, "exp(-6 * (x^2 + y^2))",
                      {.count = 400,
                       .power = power,
                       .seed_exponent = ideal_exponent(2, power) + shift,
                       .relocates = relocates})
          .cost;
    };
    const double ideal = cost(0, false);
    for (const double shift : {-0.3, -0.15, 0.15, 0.3}) EXPECT_GT(cost(shift, false), ideal) << shift;
    EXPECT_LT(cost(-0.3, true), 1.005 * ideal);
  }
}

TEST(FacilityTheory, AnEvenDensityHasNoExponent) {
  const std::vector<double> areas{1, 2, 3, 4, 5, 6};
  EXPECT_FALSE(measured_exponent(areas, areas));
}

}  // namespace
}  // namespace equipart::facility
