#include "dynamics/advection.hpp"
#include "dynamics/evolution_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr, test::max_difference;

const std::vector<std::string> vortex{"0.5 * sin(pi*x) * cos(pi*y)", "-0.5 * cos(pi*x) * sin(pi*y)"};

class MovingTest : public test::EvolutionTest {
 protected:
  Field carried(Field field, const std::vector<std::string>& velocity, double time, Form form,
                double tolerance = 1e-5) const {
    Advection advection(motion(velocity), time, density, tolerance);
    const int steps = static_cast<int>(std::ceil(time / advection.longest_step()));
    for (int step = 0; step < steps; ++step) advection.carry(time * step / steps, time / steps, field, form);
    return field;
  }

  double mean_difference(Field a, const Field& b) const {
    std::ranges::transform(a, b, a.begin(), std::minus());
    return mean_magnitude(a);
  }

  void mask(std::string_view condition, std::string_view formula = "1") {
    grid = grid.masked(sample(grid, condition));
    density = test::density(grid, formula);
  }
};

// Under g = x (1 - x) a point came from x / (x + (1 - x) e^t).
TEST_F(MovingTest, BothFormsConvergeAtSecondOrderOrBetter) {
  const std::string origin = "(x / (x + (1 - x) * e))", stretch = "(e / (x + (1 - x) * e)^2)";
  for (const Form form : {Form::advective, Form::flux}) {
    const auto error = [&](int cells) {
      use(test::box({cells}), "1");
      const Field exact =
          sample(grid, fmt::format("(2 + cos(pi * {})) * {}", origin, form == Form::flux ? stretch : "1"));
      return mean_difference(carried(sample(grid, "2 + cos(pi * x)"), {"x * (1 - x)"}, 1, form, 1e-12),
                             exact);
    };
    EXPECT_GT(std::log2(error(100) / error(200)), 1.8);
  }
}

TEST_F(MovingTest, ATurnInADiscConvergesAndABallTurnsTheRightWay) {
  const auto error = [&](int dimension, int cells) {
    use(unit_box(dimension, cells), "1");
    mask(dimension == 2 ? "hypot(x - 0.5, y - 0.5) < 0.5" : "(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 < 0.25");
    const auto bump = [&](const char* centre) {
      return sample(grid, fmt::format("exp(-50 * ({}))", centre));
    };
    // A third of a turn about the diagonal takes x to y.
    if (dimension == 3) {
      return mean_difference(carried(bump("(x - 0.65)^2 + (y - 0.5)^2 + (z - 0.5)^2"),
                                     {"z - y", "x - z", "y - x"}, 2 * M_PI / std::sqrt(27), Form::advective),
                             bump("(x - 0.5)^2 + (y - 0.65)^2 + (z - 0.5)^2"));
    }
    return mean_difference(
        carried(bump("(x - 0.6)^2 + (y - 0.5)^2"), {"0.5 - y", "x - 0.5"}, M_PI / 2, Form::advective),
        bump("(x - 0.5)^2 + (y - 0.6)^2"));
  };
  EXPECT_GT(std::log2(error(2, 40) / error(2, 80)), 1.9);
  EXPECT_GT(std::log2(error(3, 20) / error(3, 40)), 1.9);
}

TEST_F(MovingTest, StepsOfManyCellsAreOfSecondOrderAndAgreeWithOneRank) {
  use(unit_box(2, 150), "1");
  const auto error = [&](double tolerance) {  // the stream function is carried into itself
    return max_difference(
        carried(sample(grid, "(sin(pi*x) * sin(pi*y))^2"), vortex, 1, Form::advective, tolerance),
        sample(grid, "(sin(pi*x) * sin(pi*y))^2"));
  };
  EXPECT_GT(error(1.6e-2) / error(4e-3), 3);
  EXPECT_LT(error(4e-3), 4e-3);

  const auto result = [&] {
    return test::gathered(grid, carried(sample(grid, "x + (y < 0.3)"), vortex, 1, Form::flux, 4e-3));
  };
  const std::vector<double> shared = result();
  grid = Grid(MPI_COMM_SELF, grid.geometry());
  density = sample(grid, "1");
  EXPECT_TRUE(test::all_close(shared, result(), 1e-12, 1e-12));
}

TEST_F(MovingTest, AFrontMakesNoNewExtremaAndTheFluxFormKeepsItsTotal) {
  use(test::box({31, 27, 9}), "1");
  const std::vector<std::string> squeezing{"sin(pi*x) * cos(3*y + t)", "sin(2*pi*y) * (z - x)",
                                           "z * (1 - z) * sin(5*x)"};
  const Field front = sample(grid, "1 + (x + y < 0.9) + (z > 0.5)");
  for (const double tolerance : {1e-5, 1e-1}) {
    const Interval range = extremes(carried(front.clone(), squeezing, 1, Form::advective, tolerance));
    EXPECT_GE(range.low, 1 - 1e-13);
    EXPECT_LE(range.high, 3 + 1e-13);
    EXPECT_NEAR(integral(carried(front.clone(), squeezing, 1, Form::flux, tolerance)), integral(front),
                1e-12);
  }

  use(unit_box(2, 40), "1");
  mask("abs(hypot(x - 0.5, y - 0.5) - 0.3) < 0.15");
  const Interval range =
      extremes(carried(sample(grid, "x < 0.5"), {"0.5 - y", "x - 0.5"}, 2, Form::advective));
  EXPECT_GE(range.low, -1e-13);
  EXPECT_LE(range.high, 1 + 1e-13);
}

TEST_F(MovingTest, RefusesAVelocityThatCrossesAWall) {
  use(unit_box(2, 40), "1");
  const auto refusal = [&](const std::vector<std::string>& velocity) {
    return refusal_of(hot, {.motion = motion(velocity), .horizon = 3});
  };
  EXPECT_THAT(refusal({"x", "0"}), HasSubstr("crosses the wall at x = 1, y = 0.0125: its x component is 1"));
  EXPECT_THAT(refusal({"0", "t > 2"}), HasSubstr("crosses the wall"));
  EXPECT_THAT(refusal({"sqrt(0.5 - x)", "0"}), HasSubstr("not finite"));
  EXPECT_THAT(refusal({"0"}), HasSubstr("1 components, but the grid has 2 axes"));
  mask("hypot(x - 0.5, y - 0.5) > 0.2");
  EXPECT_THAT(refusal({"sin(pi * x)", "0"}), HasSubstr("crosses the wall of the mask"));
  EXPECT_THAT(refusal({"0.5 - y", "x - 0.5"}), HasSubstr("crosses the wall of the mask"));
}

TEST_F(MovingTest, BothKindsHoldCurvedBudgetsAndBoundsOverManyDecades) {
  use(unit_box(2, 20), "10^(-8 * x) * (y > 0.2)");
  Model model("1/S", {"integral(S) = 1", "integral(S^2) <= 1.5"});
  model.upper = 2.5;
  for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
    careful_state_at(3, model,
                     {.kind = kind,
                      .motion = motion({"0.4 * sin(pi*x) * cos(t)", "0.3 * sin(2*pi*y) * x"}),
                      .tolerance = 1e-4});
  }
}

TEST_F(MovingTest, PetscsOwnMethodAgreesOnACurvedBudget) {
  use(test::box({200}), "1 + 0.6 * cos(pi * x)");
  const Model model("1/S", {"integral(S^2) = 1"});
  for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
    const auto end = [&](const char* options) {
      give_petsc(options);
      return state_at(1, model,
                      {.kind = kind,
                       .friction = sample(grid, "1 + x^2 * (3 - 2*x)"),
                       .motion = motion({"0.3 * sin(pi * x) * (1 + t)"}),
                       .tolerance = 1e-6});
    };
    EXPECT_LT(mean_difference(end(""), end("-ts_type rk")), 2e-5);
  }
}

// S* = 2 (1 + x) / 3 stands still, so the transport cost is int |g S*'| = 1/9 for each unit of time.
TEST_F(MovingTest, AlphaOnePaysForHoldingItsPlace) {
  use(test::box({200}), "(1 + x)^2");
  Evolution held(density, hot,
                 {.kind = Dynamics::hamiltonian, .alpha = 1, .motion = motion({"x * (1 - x)"})});
  ASSERT_TRUE(held.advance_to(0.9));
  EXPECT_NEAR(held.moment().transport_cost, 0.1, 1e-4);
}

TEST_F(MovingTest, StopsAtASteadyStateThatIsNotTheOptimum) {
  use(unit_box(2, 16), "1 + 0.8 * cos(pi * x)");
  for (const Dynamics kind : {Dynamics::gradient, Dynamics::hamiltonian}) {
    Evolution stirred(density, hot, {.kind = kind, .motion = motion(vortex), .stop_when_steady = true});
    EXPECT_TRUE(stirred.advance_to(200));
    EXPECT_TRUE(stirred.has_stopped_steady());
    EXPECT_GT(stirred.distance_to_optimum(), 0.01);
  }
}

}  // namespace
}  // namespace equipart
