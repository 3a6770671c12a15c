#include "dynamics/evolution_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr, test::max_difference;

class LeastCostTest : public test::EvolutionTest {
 protected:
  static EvolveOptions path(std::optional<int> steps, double alpha = 2, double horizon = 4) {
    return {.kind = Dynamics::least_cost, .alpha = alpha, .horizon = horizon, .steps = steps};
  }
};

// With p = 1 and L = (S - x)^2 / 2, S - x less its mean falls as cosh(T - t) / cosh(T).
TEST_F(LeastCostTest, GradedStepsMeetTheTolerance) {
  density = sample(grid, "1");
  const Model model("(S - x)^2 / 2", {"integral(S) = 1"});
  for (const double tolerance : {1e-3, 1e-5}) {
    EvolveOptions options = path({});
    options.tolerance = tolerance;
    Evolution best(density, model, std::move(options));
    for (const double time : {0.1, 1.0, 4.0}) {
      ASSERT_TRUE(best.advance_to(time));
      EXPECT_LT(
          max_difference(best.resource(),
                         sample(grid, fmt::format("0.5 + x + (0.5 - x) * cosh(4 - {}) / cosh(4)", time))),
          5 * tolerance);
    }
    const double spread = integral(sample(grid, "(x - 0.5)^2"));
    EXPECT_NEAR(*best.total_cost(), 4 * 0.125 + spread * std::tanh(4) / 2, tolerance);
  }
}

// With L = -x S and no budget, the momentum is x (T - t).
TEST_F(LeastCostTest, EveryAlphaFollowsItsClosedForm) {
  density = sample(grid, "1");
  for (const double alpha : {1.8, 1.5, 1.2}) {
    const Field exact = sample(grid, fmt::format("1 + x^{0} / ({0} + 1)", 1 / (alpha - 1)));
    EXPECT_LT(max_difference(state_at(1, Model("-x * S", {}), path({}, alpha)), exact), 1e-4) << alpha;
  }
}

// Each site reaches the bound 0 with no speed, at t = sqrt(2 / x), and stays.
TEST_F(LeastCostTest, LandsSoftlyOnABound) {
  use(test::box({7}), "1");
  const Model model("x * S", {});
  Evolution best(density, model, path({}, 2, 6));
  ASSERT_TRUE(best.advance_to(2));
  EXPECT_LT(max_difference(best.resource(), sample(grid, "x / 2 * max(sqrt(2 / x) - 2, 0)^2")), 1e-4);
}

TEST_F(LeastCostTest, ALongPathPassesThroughTheOptimum) {
  const auto distance = [&](const Model& model, double alpha) {
    Evolution best(density, model, path(40, alpha, 400));
    const test::Conduct conduct = test::watch(best, density, model, 400);
    EXPECT_LE(conduct.drift, 1e-10);
    EXPECT_TRUE(conduct.inside);
    return best.distance_to_optimum();
  };
  Model bounded("1/S", {"integral(S) = 1", "integral(S^2) <= 1.15", "integral(x * S) >= 0.3"});
  bounded.lower = 0.65;
  bounded.upper = 1.9;
  Model sparse("(S - 4*x + 2)^2", {"integral(abs(S)) <= 0.3"});
  sparse.lower = -INFINITY;
  for (const double alpha : {2.0, 1.5, 1.2}) {
    SCOPED_TRACE(alpha);
    use(test::box({11, 7}), "0.05 + exp(-8 * x^2 - 3 * y)");
    EXPECT_LT(distance(bounded, alpha), 0.01);
    EXPECT_LT(distance(sparse, alpha), 0.01);
    for (const char* formula : {"10^(-12 * x) * (1 + y)", "max(0.6 - x, 0) * y"}) {
      density = test::density(grid, formula);
      EXPECT_LT(distance(hot, alpha), 0.02) << formula;
    }
  }
}

TEST_F(LeastCostTest, CostsLessThanAnyOtherDynamics) {
  const double least = *Evolution(density, hot, path({})).total_cost();
  for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
    Evolution other(density, hot, {.kind = kind});
    double loss = 0;
    for (int step = 0; step < 100; ++step) {
      other.advance_to(0.04 * (step + 0.5));
      loss += 0.04 * other.appraisal().cost;
    }
    other.advance_to(4);
    EXPECT_LT(least, loss + other.moment().transport_cost - 1e-3);
  }
}

TEST_F(LeastCostTest, ASampleOfTheSitesSteersAllOfThemToTheSameAnswer) {
  use(test::box({150, 120}), "exp(-6 * x)");
  const std::vector<double> wide = test::gathered(grid, careful_state_at(4, hot, path(12)));
  use(test::box({150}), "exp(-6 * x)");
  EXPECT_TRUE(test::all_close({wide.begin(), wide.begin() + 150},
                              test::gathered(grid, state_at(4, hot, path(12))), 1e-8));
}

TEST_F(LeastCostTest, RefusesWhatItCannotDoAndDoubtsWhatIsNotConvex) {
  EXPECT_THAT(refusal_of(hot, path(5000)), HasSubstr("from 1 to 2048 steps"));
  EXPECT_THAT(refusal_of(hot, path(8, 1)), HasSubstr("alpha above 1"));
  const Model wavy("sin(3 * S) / 20", {});
  Evolution local(density, wavy, path(8, 2, 1));
  EXPECT_FALSE(local.advance_to(1));
  EXPECT_THAT(local.report().shortfall, HasSubstr("not convex"));
}

}  // namespace
}  // namespace equipart
