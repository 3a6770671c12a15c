#include "dynamics/evolution_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr, test::max_difference;

class ChangingDensityTest : public test::EvolutionTest {
 protected:
  ChangingDensity changing(std::string_view text) {
    ChangingDensity found = ChangingDensity::of_formula(parse_timed_formula(text));
    found.fill(0, density);
    return found;
  }
};

// With L = -S the force is p - 1, which here is (x - 0.5) sin(3 t).
TEST_F(ChangingDensityTest, EveryKindFollowsItsClosedForm) {
  const Model model("-S", {"integral(S) = 1"});
  const auto error = [&](Dynamics kind, double friction, const char* exact) {
    EvolveOptions options{
        .kind = kind, .friction = friction, .changing_density = changing("5 * (1 + (x - 0.5) * sin(3*t))")};
    return max_difference(careful_state_at(2, model, std::move(options)),
                          sample(grid, fmt::format("1 + (x - 0.5) * ({})", exact)));
  };
  EXPECT_LT(error(Dynamics::gradient, 1, "(1 - cos(6)) / 3"), 1e-5);
  EXPECT_LT(error(Dynamics::hamiltonian, 0, "2/3 - sin(6) / 9"), 1e-5);
  EXPECT_LT(error(Dynamics::least_cost, 0, "sin(6) / 9 - 2 * cos(6) / 3"), 1e-4);
}

TEST_F(ChangingDensityTest, AJumpIsTheSameAsStartingAgain) {
  for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
    density = test::density(grid, "1 + x");
    Evolution first(density, hot, {.kind = kind, .tolerance = 1e-8});
    ASSERT_TRUE(first.advance_to(0.7));
    EvolveOptions again{.kind = kind, .initial = first.resource().clone(), .tolerance = 1e-8};
    if (first.momentum() != nullptr) again.momentum = first.momentum()->clone();
    density = test::density(grid, "exp(-3 * y)");
    const Field expected = state_at(1.3, hot, std::move(again));
    EXPECT_LT(
        max_difference(
            state_at(2, hot, {.kind = kind, .changing_density = changing("if(t < 0.7, 1 + x, exp(-3 * y))")}),
            expected),
        5e-5);
  }
}

TEST_F(ChangingDensityTest, AlphaOneIsTheOptimumAtEachTime) {
  const Field end = careful_state_at(
      2, hot, {.kind = Dynamics::hamiltonian, .alpha = 1, .changing_density = changing("exp(t * x)")});
  EXPECT_LT(max_difference(end, test::density(grid, "exp(x)")), 1e-9);
}

TEST_F(ChangingDensityTest, ASeriesIsReadOnceAndOnlyAsFarAsItIsNeeded) {
  std::vector<std::size_t> read;
  const std::vector<double> times{0, 0.4, 1, 3, 4};
  const ChangingDensity series = ChangingDensity::of_series(times, [&](std::size_t entry) {
    read.push_back(entry);
    return sample(grid, fmt::format("1 + {} * x", times[entry]));
  });
  const Field expected = state_at(2, hot, {.changing_density = changing("1 + t * x"), .tolerance = 1e-8});
  EXPECT_LT(max_difference(state_at(2, hot, {.changing_density = series, .tolerance = 1e-7}), expected),
            1e-5);
  EXPECT_THAT(read, testing::UnorderedElementsAre(0, 1, 2, 3));
}

TEST_F(ChangingDensityTest, ADensityThatTurnsNegativeStopsTheRunThere) {
  for (const char* options : {"", "-ts_type rk"}) {
    give_petsc(options);
    const ChangingDensity sinking = changing("1.1 - t * (x < 0.04)");
    Evolution flow(density, hot, {.changing_density = sinking, .horizon = 2});
    EXPECT_FALSE(flow.advance_to(2));
    EXPECT_THAT(flow.report().shortfall, testing::ContainsRegex("the density is -.* at x = 0.0217"));
    EXPECT_NEAR(flow.time(), 1.1, 0.05);
    EXPECT_NEAR(integral(flow.resource()), 1, 1e-10);
  }
}

TEST_F(ChangingDensityTest, TheOptimumsMultipliersOverspendOnTheWayToIt) {
  for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
    Evolution flow(density, hot, {.kind = kind, .fixed_multipliers = true});
    EXPECT_GT(test::watch(flow, density, hot, 200).drift, 0.01);
    EXPECT_LT(flow.distance_to_optimum(), 1e-5);
    EXPECT_THAT(flow.multipliers(),
                ElementsAre(testing::DoubleNear(allocate(density, hot).multipliers[0], 1e-12)));
  }
  EXPECT_THAT(refusal_of(Model("1/S", {}), {.fixed_multipliers = true}),
              HasSubstr("the static optimum at t = 0 is needed"));
}

}  // namespace
}  // namespace equipart
