#include <numbers>

#include "dynamics/evolution_fixture.hpp"
#include "equipart/numerics/random.hpp"

namespace equipart {
namespace {

class PulseTest : public test::EvolutionTest {
 protected:
  ChangingDensity use_changing_density(std::string_view text, double start = 0) {
    ChangingDensity changing = ChangingDensity::of_formula(parse_timed_formula(text), start);
    changing.fill(0, density);
    return changing;
  }

  void SetUp() override { use(test::box({16}), "1"); }

  // With L = -S and p = 1 + (x - 0.5) f(t), the force is (x - 0.5) f(t).
  const Model linear{"-S", {"integral(S) = 100"}};
};

// From solve_ivp at rtol 1e-10, restarted at each switch.
TEST_F(PulseTest, FollowsDailyPulse) {
  const auto changing = use_changing_density("1 + 50 * x * (t - floor(t) > 0.55 and t - floor(t) < 0.75)");
  const std::vector<double> end =
      test::gathered(grid, state_at(200, hot, {.friction = 10, .changing_density = changing}));
  EXPECT_NEAR(end.front(), 0.90381, 1e-5);
  EXPECT_NEAR(end.back(), 1.09047, 1e-5);
}

// From solve_ivp at rtol 1e-9.
TEST_F(PulseTest, FollowsPulseThatStartsAtOutputTime) {
  use(test::box({8}), "1");
  for (const char* start : {"t > 5", "t >= 5"}) {
    const auto changing = use_changing_density(fmt::format("1 + 20 * x * ({} and t < 5.05)", start));
    Evolution flow(density, hot, {.changing_density = changing, .horizon = 10});
    ASSERT_TRUE(flow.advance_to(5) && flow.advance_to(5.5));
    EXPECT_NEAR(test::max_difference(flow.resource(), sample(grid, "1")), 0.01542, 1e-5) << start;
  }
}

// A pulse of area A at the time c adds A (x - 0.5) times 1 in the gradient flow, T - c in the Hamiltonian
// field, and c on the least-cost path. The unit and the origin of time are drawn at random.
TEST_F(PulseTest, EveryKindMatchesClosedFormInAnyUnitAndOriginOfTime) {
  const std::vector<std::pair<std::string, double>> shapes{{"abs(U) < 1", 2},
                                                           {"max(0, 1 - abs(U))", 1},
                                                           {"exp(-U^2)", std::sqrt(std::numbers::pi)},
                                                           {"1 / (1 + U^2)^2", std::numbers::pi / 2},
                                                           {"(tanh(U + 1) - tanh(U - 1)) / 2", 2}};
  Random random(3);
  for (auto [shape, area] : shapes) {
    const double horizon = std::pow(10, random.uniform() + 0.5), start = 2000 * random.uniform(),
                 centre = horizon * (0.1 + 0.8 * random.uniform()), width = 5e-4 * horizon;
    for (std::size_t at = shape.find('U'); at != shape.npos; at = shape.find('U'))
      shape.replace(at, 1, fmt::format("((t - {}) / {})", start + centre, width));
    const auto changing = use_changing_density(fmt::format("1 + (x - 0.5) * ({})", shape), start);
    for (const auto& [kind, factor] : {std::pair{Dynamics::gradient, 1.0},
                                       {Dynamics::hamiltonian, horizon - centre},
                                       {Dynamics::least_cost, centre}}) {
      const double amplitude = area * width * factor;
      const Field end = state_at(horizon, linear,
                                 {.kind = kind,
                                  .friction = kind == Dynamics::gradient ? 1 : 0,
                                  .changing_density = changing,
                                  .tolerance = 1e-7});
      EXPECT_LT(test::max_difference(end, sample(grid, fmt::format("100 + (x - 0.5) * {}", amplitude))),
                0.01 * amplitude)
          << shape << static_cast<int>(kind);
    }
  }
}

// Each cell is lit for 0.002 at its own time, and then has p = 2 / (1 + 1/16) where the others have half of
// that.
TEST_F(PulseTest, FollowsPulseThatReachesEachCellAtAnotherTime) {
  const auto changing = use_changing_density("1 + (x < 0.5) * (abs(t - 3 - x) < 0.001)");
  const Field end = state_at(10, linear, {.changing_density = changing});
  EXPECT_LT(test::max_difference(end, sample(grid, "100 + 0.002 * 16 / 17 * ((x < 0.5) - 0.5)")), 1e-9);
}

TEST_F(PulseTest, LeastCostPathFollowsOneEntryOfSeries) {
  std::vector<double> times(366);
  std::ranges::generate(times, [day = 0]() mutable { return 0.1 * day++; });
  const auto series = ChangingDensity::of_series(
      times, [&](std::size_t entry) { return sample(grid, entry == 101 ? "0.5 + x" : "1"); });
  const Field end = state_at(36.5, linear, {.kind = Dynamics::least_cost, .changing_density = series});
  EXPECT_LT(test::max_difference(end, sample(grid, "100 + (x - 0.5) * 0.1 * 10.1")), 1e-3);
}

// Without force, S is carried along x' = g(t) x (1 - x), whose paths are logistic in the integral of g.
TEST_F(PulseTest, FollowsPulseOfVelocity) {
  use(test::box({128}), "1");
  const Model unconstrained("1e-12 * S", {});
  for (const char* pulse : {"20 * (t > 5 and t < 5.05)", "100 / sqrt(pi) * exp(-((t - 5.03) / 0.01)^2)"}) {
    for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
      const Field end = state_at(10, unconstrained,
                                 {.kind = kind,
                                  .initial = sample(grid, "1 + x"),
                                  .motion = motion({fmt::format("{} * x * (1 - x)", pulse)})});
      EXPECT_LT(test::max_difference(end, sample(grid, "1 + x / (x + e * (1 - x))")), 0.01) << pulse;
    }
  }
}

TEST_F(PulseTest, RejectsVelocityThatLeaksThroughMask) {
  use(unit_box(2, 64), "1");
  const char* disc = "(x - 0.5)^2 + (y - 0.5)^2 < 0.2";
  grid = grid.masked(sample(grid, disc));
  density = test::density(grid, "1");
  const auto get_error = [&](std::string_view leak, bool has_formula) {
    Motion spiral = motion(
        {fmt::format("0.5 - y + {} * (x - 0.5)", leak), fmt::format("x - 0.5 + {} * (y - 0.5)", leak)});
    if (has_formula) spiral.mask = parse_timed_formula(disc);
    try {
      const Evolution flow(density, hot, {.motion = spiral, .horizon = 30});
    } catch (const InputError& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  for (const bool has_formula : {false, true}) {
    EXPECT_EQ(get_error("0", has_formula), "");
    for (const char* leak : {"0.05", "-0.05", has_formula ? "3e-4" : "0.005"})
      EXPECT_THAT(get_error(leak, has_formula), testing::HasSubstr("crosses the wall of the mask")) << leak;
  }
}

}  // namespace
}  // namespace equipart
