#include "dynamics/evolution_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

class GradientFlowTest : public test::EvolutionTest {
 protected:
  double distance_to_optimum(double time, const Model& model) const {
    const Field end = careful_state_at(time, model, {}, 1e-6);
    EXPECT_LT(steps_taken, 1000);
    return test::max_difference(end, allocate(density, model).resource);
  }
};

// With p = 1 and L = (S - a)^2 / 2, the part of S - a that has mean zero decays as exp(-t).
TEST_F(GradientFlowTest, ConvergesAtFourthOrderInTheStep) {
  density = sample(grid, "1");
  const Model model("(S - x)^2 / 2", {"integral(S) = 1"});
  const auto error = [&](double step) {
    give_petsc(fmt::format("-ts_adapt_type none -ts_dt {}", step));
    return test::max_difference(state_at(2, model), sample(grid, "1 + (x - 0.5) * (1 - exp(-2))"));
  };
  EXPECT_NEAR(std::log2(error(0.25) / error(0.125)), 4, 0.1);
}

TEST_F(GradientFlowTest, TheErrorFollowsTheTolerance) {
  const Model model("1/S", {"integral(S) = 1"});
  const Field exact = state_at(2, model, {.tolerance = 1e-11});
  for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
    EXPECT_LT(test::max_difference(state_at(2, model, {.tolerance = tolerance}), exact), 2 * tolerance);
  }
}

TEST_F(GradientFlowTest, ReachesTheOptimumOverTwelveDecadesAndWithZeros) {
  for (const char* formula : {"10^(-12 * x) * (1 + y)", "max(0.6 - x, 0) * y"}) {
    density = test::density(grid, formula);
    for (const char* loss : {"1/S", "S^-0.5", "1/S + 1", "-log(1 + S)"}) {
      EXPECT_LT(distance_to_optimum(1e4, Model(loss, {"integral(S) = 1"})), 1e-6) << formula << ", " << loss;
    }
  }
}

TEST_F(GradientFlowTest, ReachesTheOptimumThroughBoundsAndInequalities) {
  Model model("1/S", {"integral(S) = 1", "integral(S^2) <= 1.15", "integral(x * S) >= 0.3"});
  model.lower = 0.65;
  model.upper = 1.9;
  EXPECT_LT(distance_to_optimum(1e3, model), 1e-6);

  Model sparse("(S - 4*x + 2)^2", {"integral(abs(S)) <= 0.3"});
  sparse.lower = -INFINITY;
  EXPECT_LT(distance_to_optimum(1e4, sparse), 1e-6);
  EXPECT_LT(distance_to_optimum(1e4, Model("1/S + S", {})), 1e-6);
}

TEST_F(GradientFlowTest, StartsNearUniformWhenUniformIsNotFeasible) {
  EXPECT_LT(distance_to_optimum(1e3, Model("1/S", {"integral(S) = 1", "integral(S^2) = 1.1"})), 1e-6);
  EXPECT_LT(distance_to_optimum(1e3, Model("1/S", {"integral(S) = 1", "integral(x * S) = 0.45"})), 1e-6);
  EXPECT_LT(test::max_difference(state_at(0, Model("1/S", {"integral(x * S) = 2"})), sample(grid, "4")),
            1e-12);
}

TEST_F(GradientFlowTest, PowerLawFormulasMasksAndOneRankAllAgree) {
  const Grid alone_whole(MPI_COMM_SELF, grid.geometry());
  const Grid alone = alone_whole.masked(sample(alone_whole, "y < x / 2"));
  const Field serial_density = test::density(alone, "exp(-9 * x)");
  const Model power_law("1/S", {"integral(S) = 1"});
  Evolution serial(serial_density, power_law, {.friction = sample(alone, "1 + y")});
  ASSERT_TRUE(serial.advance_to(30));
  grid = grid.masked(sample(grid, "y < x / 2"));
  density = test::density(grid, "exp(-9 * x)");

  const auto at_end = [&](const Model& model) {
    return test::gathered(grid, state_at(30, model, {.friction = sample(grid, "1 + y")}));
  };
  EXPECT_TRUE(test::all_close(at_end(power_law), test::gathered(alone, serial.resource()), 1e-9));
  EXPECT_TRUE(test::all_close(at_end(Model("1/S + 1", {"integral(S) = 1"})),
                              test::gathered(alone, serial.resource()), 2e-5));
}

TEST_F(GradientFlowTest, PetscsOwnMethodsGiveTheSameFlow) {
  const Model model("1/S", {"integral(S) = 1", "integral(S^2) <= 1.1"});
  const Field expected = state_at(1, model, {.tolerance = 1e-8});
  for (const char* options : {"-ts_type rk", "-ts_type bdf", "-ts_type arkimex -ts_arkimex_fully_implicit",
                              "-ts_type euler -ts_dt 2e-4"}) {
    give_petsc(options);
    EXPECT_LT(test::max_difference(state_at(1, model, {.tolerance = 1e-6}), expected), 5e-4) << options;
  }
  give_petsc("-ts_type unheard_of");
  EXPECT_THAT(test::refusal([&] { state_at(1, model); }), HasSubstr("unheard_of"));
}

TEST_F(GradientFlowTest, ABlowUpIsReportedWithTheLastGoodState) {
  density = sample(grid, "1");
  const Model model("-S^3 / 3", {});  // S = 1 / (1 - t)
  Evolution flow(density, model);

  EXPECT_FALSE(flow.advance_to(2));
  EXPECT_THAT(flow.report().shortfall, HasSubstr("stopped at t ="));
  EXPECT_NEAR(flow.time(), 1, 1e-3);
  EXPECT_TRUE(std::isfinite(integral(flow.resource())));
}

TEST_F(GradientFlowTest, RefusesABadStartWithTheFigure) {
  const Model model("1/S", {"integral(S) = 1"});
  const auto refusal = [&](const char* start, const char* friction) {
    return test::refusal([&] {
      Evolution(density, model, {.initial = sample(grid, start), .friction = sample(grid, friction)});
    });
  };
  EXPECT_THAT(refusal("1.25", "1"), HasSubstr("misses \"integral(S) = 1\": that integral is 1.25"));
  EXPECT_THAT(refusal("4 * x - 1", "1"), HasSubstr("must lie between 0 and inf"));
  EXPECT_THAT(refusal("23 * (x < 1/23)", "1"), HasSubstr("finite slope"));
  EXPECT_THAT(refusal("1", "y > 0.1"), HasSubstr("the friction is 0"));
  EXPECT_THAT(test::refusal([&] { Evolution(density, Model("1/S", {"integral(S) = -1"})); }),
              HasSubstr("infeasible"));
}

}  // namespace
}  // namespace equipart
