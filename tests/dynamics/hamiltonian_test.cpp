#include <numbers>

#include "dynamics/evolution_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr, test::max_difference;

class HamiltonianTest : public test::EvolutionTest {
 protected:
  static EvolveOptions field(Coefficient friction, double alpha = 2, double tolerance = 1e-5) {
    return {.kind = Dynamics::hamiltonian,
            .friction = std::move(friction),
            .alpha = alpha,
            .tolerance = tolerance};
  }

  double distance_to_optimum(double time, const Model& model, EvolveOptions options) const {
    return max_difference(careful_state_at(time, model, std::move(options), 1e-9),
                          allocate(density, model).resource);
  }
};

// With p = 1 and L = (S - x)^2 / 2, S - x less its mean is a harmonic oscillator.
TEST_F(HamiltonianTest, FollowsADampedOscillatorFromAGivenMomentum) {
  density = sample(grid, "1");
  const Model model("(S - x)^2 / 2", {"integral(S) = 1"});
  EvolveOptions options = field(1.2);
  options.momentum = sample(grid, "y - 0.5");
  const Field exact = sample(
      grid,
      "0.5 + x + exp(-0.6*3) * ((0.5 - x) * cos(0.8*3) + (y - 0.5 + 0.6 * (0.5 - x)) * sin(0.8*3) / 0.8)");
  EXPECT_LT(max_difference(state_at(3, model, std::move(options)), exact), 1e-5);
}

TEST_F(HamiltonianTest, TheErrorFollowsTheToleranceAtEveryAlphaAndFriction) {
  for (const double alpha : {2.0, 1.7, 1.5, 1.2}) {
    for (const double friction : {0.0, 1.0, 100.0}) {
      give_petsc("-ts_type rk -ts_rk_type 5dp");
      const Field exact = state_at(2, hot, field(friction, alpha, 1e-9));
      give_petsc("");
      for (const double tolerance : {1e-4, 1e-6}) {
        EXPECT_LT(max_difference(state_at(2, hot, field(friction, alpha, tolerance)), exact), 10 * tolerance)
            << alpha << ", " << friction;
      }
    }
  }
}

TEST_F(HamiltonianTest, UndampedEnergyIsKeptOverAThousandPeriods) {
  use(test::box({8}, {2}), "0.1 + exp(-(x - 0.3)^2 / 0.05)");
  const Model model("1/S", {"integral(S) = 2"});
  for (const double alpha : {2.0, 1.5}) {
    Evolution swing(density, model, field(0, alpha, 1e-4));
    const test::Conduct conduct =
        test::watch(swing, density, model, alpha == 2 ? 8000 : 500);  // a period is under 8
    EXPECT_LT(conduct.energy_change, 1e-4);
    EXPECT_LE(conduct.drift, 1e-10);
  }
}

TEST_F(HamiltonianTest, ASmallSwingKeepsItsPhaseOverAThousandPeriods) {
  use(test::box({6}), "1");
  const Model model("(S - x)^2 / 2", {"integral(S) = 1"});
  const Field end = state_at(2000.5 * std::numbers::pi, model, field(0, 2, 1e-6));
  EXPECT_LT(max_difference(end, sample(grid, "0.5 + x")), 1e-3);
}

TEST_F(HamiltonianTest, LargeFrictionTendsToTheGradientFlow) {
  const Field flow = state_at(0.5, hot, {.friction = sample(grid, "1 + x"), .tolerance = 1e-8});
  const auto gap = [&](double k, double alpha) {
    return max_difference(
        state_at(0.5 * k, hot, field(sample(grid, fmt::format("{} * (1 + x)", k)), alpha, 1e-7)), flow);
  };
  EXPECT_NEAR(gap(10, 2) / gap(100, 2), 100, 10);
  EXPECT_LT(gap(1e6, 2), 2e-6);
  EXPECT_LT(gap(1e6, 1.5), 2e-6);
}

TEST_F(HamiltonianTest, SettlesOverTwelveDecadesAndWithZeros) {
  for (const char* formula : {"10^(-12 * x) * (1 + y)", "max(0.6 - x, 0) * y"}) {
    use(test::box({7, 2}), formula);
    for (const char* loss : {"1/S", "-log(S)", "-log(1 + S)"}) {
      SCOPED_TRACE(fmt::format("{}, {}", formula, loss));
      EXPECT_LT(distance_to_optimum(3e3, Model(loss, {"integral(S) = 1"}), field(2)), 1e-4);
    }
  }
}

TEST_F(HamiltonianTest, BouncesWithoutLossOverTwelveDecades) {
  use(test::box({25}), "10^(-12 * x)");
  for (const double alpha : {2.0, 1.5}) {
    Evolution swing(density, hot, field(0, alpha));
    const test::Conduct conduct = test::watch(swing, density, hot, 10);
    EXPECT_LT(conduct.energy_change, 1e-4);
    EXPECT_LE(conduct.drift, 1e-10);
    EXPECT_TRUE(conduct.inside);
  }
}

// The last site meets a wall far too steep to resolve. The others, which feel almost no force, take up its
// recoil.
TEST_F(HamiltonianTest, ABounceUnderABudgetReversesEverySite) {
  use(test::box({4}), "1");
  const Model model("1e-20 / S", {"integral(S) = 1"});
  EvolveOptions options = field(0);
  options.momentum = sample(grid, "if(x > 0.75, -3, 1)");
  EXPECT_LT(max_difference(state_at(0.5, model, std::move(options)), sample(grid, "if(x > 0.75, 0.5, 7/6)")),
            1e-4);
}

TEST_F(HamiltonianTest, ABoundStopsASiteDead) {
  use(test::box({3}), "1");
  Model model("(S - 2)^2 / 2", {});
  model.upper = 2.5;
  // S = 2 - cos(t) meets the bound at t = 2 pi / 3, and starts again from rest.
  EXPECT_LT(max_difference(state_at(4, model, field(0)), sample(grid, "2 + 0.5 * cos(4 - 2 * pi / 3)")),
            2e-5);
}

TEST_F(HamiltonianTest, SettlesThroughBoundsInequalitiesAndKinks) {
  use(test::box({9, 5}), "0.05 + exp(-8 * x^2 - 3 * y)");
  Model model("1/S", {"integral(S) = 1", "integral(S^2) <= 1.15", "integral(x * S) >= 0.3"});
  model.lower = 0.65;
  model.upper = 1.9;
  EXPECT_LT(distance_to_optimum(300, model, field(0.7)), 1e-4);
  model.hold(sample(grid, "x > 0.9"), 1);
  EXPECT_LT(distance_to_optimum(300, model, field(0.7)), 1e-4);
  EXPECT_LT(distance_to_optimum(300, Model("1/S", {"integral(S) <= 1.2", "integral(S^2) = 1.1"}), field(1)),
            1e-4);

  Model sparse("(S - 4*x + 2)^2", {"integral(abs(S)) <= 0.3"});
  sparse.lower = -INFINITY;
  EXPECT_LT(distance_to_optimum(1e3, sparse, field(1)), 1e-4);
}

TEST_F(HamiltonianTest, PowerLawFormulasAndOneRankAllAgree) {
  const Grid alone(MPI_COMM_SELF, grid.geometry());
  const Field serial_density = test::density(alone, "0.05 + exp(-8 * x^2 - 3 * y)");
  Evolution serial(serial_density, hot, field(0.3));
  ASSERT_TRUE(serial.advance_to(5));
  for (const char* loss : {"1/S", "1/S + 1"}) {
    const Field end = state_at(5, Model(loss, {"integral(S) = 1"}), field(0.3));
    EXPECT_TRUE(test::all_close(test::gathered(grid, end), test::gathered(alone, serial.resource()), 1e-7))
        << loss;
  }
}

TEST_F(HamiltonianTest, PetscsOwnMethodsAgreeOnACurvedBudget) {
  const Model model("1/S", {"integral(S) = 1", "integral(S^2) = 1.02"});
  const Field expected = state_at(1, model, field(0.5, 2, 1e-8));
  for (const char* options :
       {"-ts_type rk", "-ts_type arkimex -ts_arkimex_fully_implicit", "-ts_type cn -ts_dt 0.005"}) {
    give_petsc(options);
    EXPECT_LT(max_difference(state_at(1, model, field(0.5, 2, 1e-6)), expected), 1e-4) << options;
  }
}

// The energy lost is int int k v^2, which is 2 k times the transport cost.
TEST_F(HamiltonianTest, FrictionTakesWhatTheTransportCostSays) {
  for (const Dynamics kind : {Dynamics::hamiltonian, Dynamics::gradient}) {
    Evolution damped(density, hot, {.kind = kind, .friction = 0.8});
    const double start = damped.moment().energy();
    ASSERT_TRUE(damped.advance_to(6));
    EXPECT_NEAR(1.6 * damped.moment().transport_cost / (start - damped.moment().energy()), 1, 1e-3);
  }
}

TEST_F(HamiltonianTest, StopsAtASteadyStateOnRequest) {
  for (const Dynamics kind : {Dynamics::hamiltonian, Dynamics::gradient}) {
    Evolution damped(density, hot, {.kind = kind, .stop_when_steady = true});
    EXPECT_TRUE(damped.advance_to(1e6));
    EXPECT_TRUE(damped.has_stopped_steady());
    EXPECT_LT(damped.time(), 100);
    EXPECT_LT(damped.distance_to_optimum(), 1e-4);
  }
  Evolution swing(density, hot, {.kind = Dynamics::hamiltonian, .friction = 0, .stop_when_steady = true});
  swing.advance_to(20);
  EXPECT_EQ(swing.time(), 20);
}

TEST_F(HamiltonianTest, AFailureNamesThePlaceAndKeepsTheLastGoodState) {
  use(test::box({4}), "1");
  for (const Dynamics kind : {Dynamics::hamiltonian, Dynamics::gradient}) {
    const Model runaway("-x * S^4", {});
    Evolution blow_up(density, runaway, {.kind = kind});
    EXPECT_FALSE(blow_up.advance_to(10));
    EXPECT_THAT(blow_up.report().shortfall, HasSubstr("S changes fastest at x = 0.875"));
    EXPECT_TRUE(std::isfinite(integral(blow_up.resource())));
  }
  const Model edge("(2 - S)^1.5 - x * S", {});
  Evolution leaving(density, edge, field(1));
  EXPECT_FALSE(leaving.advance_to(10));
  EXPECT_THAT(leaving.report().shortfall, HasSubstr("at x = 0.875, S = 2 is about to leave"));
}

TEST_F(HamiltonianTest, RefusesBadOptions) {
  EXPECT_THAT(refusal_of(hot, field(-1)), HasSubstr("the friction is -1"));
  EXPECT_THAT(refusal_of(hot, field(1, 2.5)), HasSubstr("alpha is 2.5"));
  EvolveOptions pushed = field(1);
  pushed.momentum = sample(grid, "x");
  EXPECT_THAT(refusal_of(hot, std::move(pushed)), HasSubstr("would break a budget"));
}

}  // namespace
}  // namespace equipart
