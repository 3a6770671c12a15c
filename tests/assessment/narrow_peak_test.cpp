#include <numbers>

#include "equipart/assessment/unbounded.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

double compute_actual_cost(int dimension, const std::string& assumed, const std::string& truth) {
  const auto parse = [&](const std::string& text) { return Formula::parse(text, axis_names(dimension)); };
  const UnboundedMisspecification result =
      misspecification(test::comm(), {std::vector<Interval>(dimension, {-INFINITY, INFINITY}), parse(assumed),
                                      parse(truth), Model("1/S", {"integral(S) = 1"})});
  EXPECT_EQ(result.report.shortfall, "") << truth;
  return result.costs.actual_cost;
}

// S = 1 / (pi (1 + u^2)) in the standard coordinate u, so the cost is pi (1 + E u^2) times the unit.
TEST(NarrowPeak, IsIntegratedInAnyUnitAndOrigin) {
  Random random(2);
  for (int trial = 0; trial < 3; ++trial) {
    const double unit = trial == 0 ? 1 : std::pow(10, 4 * random.uniform() - 2),
                 origin = trial * unit * random.normal(), centre = trial == 0 ? 6 : 20 * random.normal(),
                 width = 0.02 / std::pow(10, trial);
    const std::string u = fmt::format("((x - {}) / {})", origin, unit);
    const double cost = compute_actual_cost(
        1, fmt::format("1 / (1 + {}^2)^2", u),
        fmt::format("0.9 * exp(-{0}^2 / 2) + 0.1 / {2} * exp(-({0} - {1})^2 / (2 * {2}^2))", u, centre,
                    width));
    const double expected = unit * std::numbers::pi * (1.9 + 0.1 * (centre * centre + width * width));
    EXPECT_NEAR(cost, expected, 1e-5 * expected) << trial;
  }
}

TEST(NarrowPeak, IsIntegratedIfItIsABox) {
  const double cost =
      compute_actual_cost(1, "1 / (1 + x^2)^2", "exp(-x^2 / 2) / sqrt(2 * pi) + 100 * (x > 6 and x < 6.01)");
  EXPECT_NEAR(cost, std::numbers::pi * (1.5 + (36 + 0.06 + 1e-4 / 3) / 2), 1e-4);
}

TEST(SparseHistogram, IsToldFromDensities) {
  const Grid grid(test::comm(), test::box({60, 50}));
  EXPECT_TRUE(
      is_sparse_histogram(grid, test::density(grid, "(sin(1e5 * x * y) > 0.9) + (sin(1e5 * x * y) > 0.99)")));
  for (const char* density :
       {"1 + x", "x < 0.2", "floor(1000 * x * y)", "(1 + x) * (sin(1e5 * x * y) > 0.9)"})
    EXPECT_FALSE(is_sparse_histogram(grid, test::density(grid, density))) << density;
}

}  // namespace
}  // namespace equipart
