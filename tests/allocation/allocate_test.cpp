#include "equipart/allocation/allocate.hpp"

#include <cmath>
#include <random>

#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

Model bounded(std::string_view loss, const std::vector<std::string>& constraints, double lower,
              double upper) {
  Model model(loss, constraints);
  model.lower = lower;
  model.upper = upper;
  return model;
}

/// Problems on the unit interval with p = 2 x, unless a test says otherwise.
class Allocate : public testing::Test {
 protected:
  Allocation solved(const Model& model) const {
    Allocation best = allocate(density, model);
    EXPECT_EQ(best.report.shortfall, "");
    return best;
  }
  double error(const Model& model, std::string_view answer) const {
    return test::max_difference(solved(model).resource, sample(grid, answer));
  }
  std::string refusal(const Model& model) const {
    return test::refusal([&] { (void)allocate(density, model); });
  }

  Grid grid{test::comm(), unit_box(1, 40)};
  Field density = sample(grid, "2 * x");
};

// L = 1/S gives S = K sqrt(p) / int sqrt(p). With p = 3 x^2 on the unit box, S = 2 K x.
TEST_F(Allocate, InverseLossFollowsTheSquareRootOfDensity) {
  for (const int dimension : {1, 2, 3}) {
    grid = Grid(test::comm(), unit_box(dimension, 13));
    density = sample(grid, "3 * x^2");
    EXPECT_LT(error(Model("1/S", {"integral(S) = 5"}), "10 * x"), 1e-9) << dimension;
  }
}

TEST_F(Allocate, TheCostConvergesAtSecondOrder) {
  const auto cost_error = [](int cells) {
    const Grid line(test::comm(), unit_box(1, cells));
    const double root_mass = 2 * (std::exp(0.5) - 1);
    return allocate(sample(line, "exp(x)"), Model("1/S", {"integral(S) = 1"})).appraisal.cost -
           root_mass * root_mass;
  };
  EXPECT_NEAR(std::log2(cost_error(32) / cost_error(64)), 2, 0.01);
}

TEST_F(Allocate, SlackAndRepeatedConstraintsChangeNothing) {
  const Allocation plain = solved(Model("1/S", {"integral(S) = 1"}));
  const Allocation best = solved(Model(
      "1/S", {"integral(S^2) <= 50", "integral(S) <= 2", "integral(abs(S)) <= 1", "integral(x*S) >= 0.1"}));
  EXPECT_LT(test::max_difference(best.resource, plain.resource), 1e-9);
  EXPECT_TRUE(test::all_close(best.multipliers, {0, 0, plain.multipliers[0], 0}, 1e-9));
  EXPECT_LT(test::max_difference(solved(Model("1/S", {"integral(S) = 1", "integral(2*S) = 2"})).resource,
                                 plain.resource),
            1e-9);
}

TEST_F(Allocate, ALowerLimitOnABudgetHasANegativeMultiplier) {
  const Model model("(S - 1)^2 / (2 * x)", {"integral(S) >= 3"});
  EXPECT_LT(error(model, "3"), 1e-9);
  EXPECT_NEAR(solved(model).multipliers[0], -4, 1e-9);
}

// With an L1 budget, the least squares fit is the target, shrunk towards 0 and cut off there.
TEST_F(Allocate, AnAbsoluteValueBudgetGivesExactZeros) {
  density = sample(grid, "1");
  const Model model = bounded("(S - (2*x - 1))^2", {"integral(abs(S)) <= 0.125"}, -INFINITY, INFINITY);
  EXPECT_LT(error(model, "sign(2*x - 1) * max(abs(2*x - 1) - 0.5, 0)"), 1e-10);
  EXPECT_EQ(std::ranges::count(test::gathered(grid, solved(model).resource), 0.0), 20);
}

TEST_F(Allocate, ALinearLossFillsTheDensestCellsFirst) {
  EXPECT_LT(error(bounded("-S", {"integral(S) = 0.5125"}, 0, 2), "2 * (x > 0.75) + 0.5 * (0.725 < x < 0.75)"),
            1e-7);
  EXPECT_LT(error(Model("max(0, 1 - S)", {"integral(S) <= 0.2625"}), "(x > 0.75) + 0.5 * (0.725 < x < 0.75)"),
            1e-7);
}

TEST_F(Allocate, EmptyCellsGetOnlyWhatTheOthersCannotTake) {
  density = sample(grid, "2 * (x > 0.5)");
  EXPECT_LT(error(Model("1/S", {"integral(S) = 1"}), "2 * (x > 0.5)"), 1e-10);
  EXPECT_LT(error(Model("exp(-S)", {"integral(S) = 1"}), "2 * (x > 0.5)"), 1e-10);
  EXPECT_LT(error(bounded("1/S", {"integral(S) = 1"}, 0, 1.5), "0.5 + (x > 0.5)"), 1e-8);
}

TEST_F(Allocate, HoldsARegionAndSpreadsTheRest) {
  density = sample(grid, "3 * x^2");
  Model model("1/S", {"integral(S) = 2"});
  model.hold(sample(grid, "x < 0.5"), 1);
  EXPECT_LT(error(model, "if(x < 0.5, 1, 4 * x)"), 1e-9);
  EXPECT_EQ(solved(model).appraisal.sites_held, 20);
}

TEST_F(Allocate, NeedsNoConstraint) { EXPECT_LT(error(Model("1/S + S/x^2", {}), "x"), 1e-10); }

TEST_F(Allocate, WorksAtAnyScale) {
  density = sample(grid, "3 * x^2");
  for (const double budget : {1e-20, 1e20}) {
    for (const char* loss : {"1/S", "1/S + 0.0001"}) {
      EXPECT_LT(
          error(Model(loss, {fmt::format("integral(S) = {}", budget)}), fmt::format("2 * {} * x", budget)),
          1e-9 * budget);
    }
  }
  density = sample(grid, "exp(x)");
  EXPECT_LT(error(Model("exp(-S)", {"integral(S) = 200"}), "199.5 + x"), 1e-7);
}

TEST_F(Allocate, ServesCategoriesOfUnequalWeight) {
  const bool holds_all = test::comm().rank() == test::comm().size() - 1;
  Buffer<double> weights(holds_all ? 2 : 0);
  if (holds_all) std::ranges::copy(std::array{1.0, 2.0}, weights.begin());
  Field chances(std::make_shared<Points>(test::comm(), std::move(weights)));
  if (holds_all) std::ranges::copy(std::array{4.0, 1.0}, chances.begin());

  const Interval spread = extremes(allocate(chances, Model("1/S", {"integral(S) = 8"})).resource);

  EXPECT_TRUE(test::all_close({spread.low, spread.high}, {2, 4}, 1e-9));
}

TEST_F(Allocate, NamesBudgetsThatCannotBeMet) {
  EXPECT_THAT(refusal(bounded("1/S", {"integral(S) = 5"}, 0, 2)),
              HasSubstr("is infeasible: within the bounds on S, that integral is at most 2"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(S) <= -1"})), HasSubstr("at least 0"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(x * (S - 1)^2) = -0.1"})), HasSubstr("infeasible"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(S) = 1", "integral(S^2) = 0.9"})),
              HasSubstr("infeasible together"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(S) = 1", "integral(S) >= 1.01"})),
              HasSubstr("infeasible together"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(S) = 1", "integral(x * S) = 2"})),
              HasSubstr("infeasible together"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(S) = 0"})), HasSubstr("leaves no room"));
}

TEST_F(Allocate, RefusesACostWithNoLeastValue) {
  EXPECT_THAT(refusal(Model("1/S", {})), HasSubstr("no least value"));
  EXPECT_THAT(refusal(Model("1/S", {"integral(S) >= 1"})), HasSubstr("no least value"));
  EXPECT_THAT(refusal(bounded("S", {"integral(S) = 1"}, -INFINITY, INFINITY)), HasSubstr("no least value"));
}

// The uniform state is stationary for each of these, but far from the best.
TEST_F(Allocate, NeverCallsAMereStationaryPointTheOptimum) {
  density = sample(grid, "1");
  const Allocation concave = allocate(density, bounded("-S^2", {"integral(S) = 1"}, 0, 2));
  EXPECT_TRUE(!concave.report.converged() || concave.appraisal.cost < -2 + 1e-5) << concave.appraisal.cost;
  const Allocation dips = allocate(density, bounded("cos(2*pi*S) - S^2/10", {"integral(S) = 1.5"}, 0, 3));
  EXPECT_TRUE(!dips.report.converged() || dips.appraisal.cost < -1.28) << dips.appraisal.cost;
}

// A benefit with a threshold is best spent on the densest cells alone. Trying each cut-off gives the
// reference.
TEST_F(Allocate, FindsTheBestOfAnSShapedBenefit) {
  const char* loss = "-S^2 / (1 + S^2)";
  double least = 0;
  for (int served = 14; served <= 24; ++served) {
    Model convex = bounded(loss, {"integral(S) = 0.6"}, 0, INFINITY);
    convex.lower = sample(grid, fmt::format("0.6 * (x > 1 - {} / 40)", served));
    convex.upper = sample(grid, fmt::format("9 * (x > 1 - {} / 40)", served));
    least = std::min(least, allocate(density, convex).appraisal.cost);
  }

  const Allocation best = allocate(density, Model(loss, {"integral(S) = 0.6"}), {.gap = 1e-3});

  EXPECT_EQ(best.report.shortfall, "");
  EXPECT_LE(best.appraisal.cost - best.duality_gap, least + 1e-12);
  EXPECT_NEAR(best.appraisal.cost, least, 1e-3 * std::abs(least));
}

// Large enough to be rehearsed on a sample. An offset hides the power law from the closed form.
TEST_F(Allocate, ClosedFormNewtonAndOneRankAllAgree) {
  const char* rough = "exp(4 * sin(900 * x * y) - 6 * x^2)";
  const std::vector<std::string> budgets{"integral(S) <= 0.8", "integral((0.5 + x) * S) <= 0.6"};
  grid = Grid(test::comm(), test::box({331, 307}));
  density = test::density(grid, rough);
  const Grid alone(MPI_COMM_SELF, grid.geometry());
  const Allocation serial = allocate(test::density(alone, rough), bounded("S^-1.3", budgets, 0.05, 3));

  for (const char* loss : {"S^-1.3", "S^-1.3 + 1"}) {
    const Allocation best = solved(bounded(loss, budgets, 0.05, 3));
    EXPECT_TRUE(
        test::all_close(test::gathered(grid, best.resource), test::gathered(alone, serial.resource), 1e-8))
        << loss;
    EXPECT_LE(best.report.iterations, 6) << loss;
  }
}

// Each problem is built around a known feasible state, which the optimum must beat.
TEST_F(Allocate, SolvesRandomConvexProblems) {
  std::mt19937 random(7);
  const auto pick = [&](const std::vector<std::string>& options) {
    return options[random() % options.size()];
  };
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 400; ++trial) {
    density = test::density(grid, fmt::format("exp({} * sin({} * x)) * (x > {})", between(0, 12),
                                              between(1, 40), between(-0.4, 0.4)));
    const double level = std::pow(10, between(-1, 1));
    const Field known = sample(grid, fmt::format("{} * (1 + 0.5 * sin({} * x))", level, between(1, 20)));
    const std::string loss = pick({"1/S", "S^-2.5", "-log(S)", "-log(1 + S)", "exp(-S)", "-sqrt(S)",
                                   "(S - 3*x)^2", "(1 + x)/(0.1 + S)", "abs(S - 2)", "S * log(S + 1e-9)"});
    Model model = bounded(loss, {pick({"integral(S) = 0", "integral(S) <= 0"})},
                          trial % 3 == 0 ? 0.4 * level : 0, trial % 4 == 0 ? 1.7 * level : INFINITY);
    for (int extra = trial % 4; extra > 0; --extra) {
      model.constraints.push_back(
          Constraint::parse(pick({"integral(S^2) <= 0", "integral(x*S) = 0", "integral(abs(S - x)) <= 0",
                                  "integral(sqrt(S)) >= 0", "integral((x < 0.5) * S) >= 0"})));
    }
    const Appraisal feasible = appraise(density, model, known, std::vector<double>(model.constraints.size()));
    std::string description = loss;
    for (std::size_t j = 0; j < model.constraints.size(); ++j) {
      const Relation relation = model.constraints[j].relation;
      model.constraints[j].budget =
          feasible.spent[j] *
          (relation == Relation::equal ? 1 : (relation == Relation::at_most ? 1.01 : 0.99));
      description += ", " + model.constraints[j].text;
    }
    SCOPED_TRACE(fmt::format("trial {}: {}", trial, description));
    EXPECT_NO_THROW(EXPECT_LE(solved(model).appraisal.cost, feasible.cost));
  }
}

// Sites at x = 2^n have weights x, and p = x^-7. The first guess at the multiplier is many decades too high.
TEST_F(Allocate, FindsTheMultiplierOnWeightsOfVeryDifferentSizes) {
  for (const int count : {22, 40, 90}) {
    Buffer<double> weights(test::comm().is_root() ? count : 0);
    for (int n = 0; double& weight : weights) weight = std::exp2(n++);
    const auto sites = std::make_shared<const Points>(test::comm(), std::move(weights));
    Field falling(sites);
    for (int n = 0; double& p : falling) p = std::exp2(-7 * n++);

    const Allocation best = allocate(falling, Model("1/S", {"integral(S) = 1"}));

    EXPECT_NEAR(best.multipliers[0], std::pow(1 - std::exp2(-2.5), -2), 1e-9) << count;
  }
}

}  // namespace
}  // namespace equipart
