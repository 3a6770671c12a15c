#include <cmath>

#include "equipart/allocation/allocate.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

// The dual optima are from SciPy, with each cell scanned over 28,000 values of S.
TEST(DualityGap, BoundsCostOfLossWithNarrowDip) {
  const Grid grid(test::comm(), test::box({200}));
  for (const auto& [loss, dual_optimum] : {std::pair{"1/S - (S > 2) * (S < 2.5)", 0.86124076},
                                           {"1/S - exp(-((S - 2.2) / 0.1)^2)", 0.91093323}}) {
    const Allocation best =
        allocate(test::density(grid, "1 + x"), Model(loss, {"integral(S) <= 1"}), {.gap = 1e-4});
    EXPECT_EQ(best.report.shortfall, "") << loss;
    EXPECT_LE(best.appraisal.cost - best.duality_gap, dual_optimum + 1e-8) << loss;
    EXPECT_NEAR(best.appraisal.cost, dual_optimum, 1e-4) << loss;
  }
}

// A fifth of the cells at the centre of the dip, and the rest of the budget spread evenly, is feasible.
TEST(DualityGap, BoundsCostForRandomDipsInAnyUnit) {
  const Grid grid(test::comm(), test::box({20}));
  const Field density = test::density(grid, "1 + x");
  Random random(5);
  for (const char* shape :
       {"exp(-({})^2)", "(abs({}) < 1)", "1 / (1 + ({})^2)", "max(0, 1 - abs({})) * (1 + x)"}) {
    for (int trial = 0; trial < 3; ++trial) {
      const double unit = std::pow(10, 8 * random.uniform() - 4), centre = 1.5 + random.uniform(),
                   width = std::pow(10, -2 - 4 * random.uniform());
      const std::string dip =
          fmt::format(fmt::runtime(shape), fmt::format("(S / {} - {}) / {}", unit, centre, width));
      const Model model(fmt::format("{} / S - 2 * {}", unit, dip), {fmt::format("integral(S) <= {}", unit)});
      const Field feasible =
          sample(grid, fmt::format("{} * if(x > 0.8, {}, {})", unit, centre, (1 - 0.2 * centre) / 0.8));
      const Allocation best = allocate(density, model);
      EXPECT_LE(best.appraisal.cost - best.duality_gap,
                appraise(density, model, feasible, std::vector{0.0}).cost)
          << dip;
      EXPECT_LT(best.duality_gap, 2) << dip;
    }
  }
}

// S is in proportion to p^100. The second loss hides the power law.
TEST(AllocateUnderflow, ConvergesWhereResourceUnderflows) {
  const Grid grid(test::comm(), test::box({100}));
  for (const auto& [loss, offset] : {std::pair{"-S^0.99", 0}, {"1 - S^0.99", 1}}) {
    const Allocation best = allocate(test::density(grid, "exp(-10 * x)"), Model(loss, {"integral(S) = 1"}));
    EXPECT_EQ(best.report.shortfall, "") << loss;
    EXPECT_NEAR(best.appraisal.cost, offset - 9.08837276173687, 1e-9) << loss;
  }
}

// For L = S^-g, S is in proportion to p^(1 / (1 + g)).
TEST(AllocateUnderflow, ConvergesWhereDensityIsSubnormal) {
  const Grid grid(test::comm(), test::box({2000}, {30}));
  for (const auto& [loss, exponent] :
       {std::pair{"1/S", 2.0}, {"1 + 1/S", 2.0}, {"S^-2.3", 3.3}, {"-sqrt(S)", 0.5}, {"-log(S)", 1.0}}) {
    const Allocation best = allocate(test::density(grid, "exp(-x^2)"), Model(loss, {"integral(S) = 1"}));
    EXPECT_EQ(best.report.shortfall, "") << loss;
    EXPECT_LT(
        test::max_difference(best.resource, test::density(grid, fmt::format("exp(-x^2 / {})", exponent))),
        1e-9)
        << loss;
  }
}

// S = K + log p - mean(log p)
TEST(AllocateUnderflow, ConvergesWhereSlopeOfLossUnderflows) {
  const Grid grid(test::comm(), test::box({100}));
  const double mean_log = integral(sample(grid, "log(1 + x)"));
  for (const char* loss : {"exp(-S)", "3 * (exp(-S) - 1)", "e^-S"}) {
    for (const int budget : {300, 720, 1000}) {
      const Allocation best =
          allocate(test::density(grid, "1 + x"), Model(loss, {fmt::format("integral(S) = {}", budget)}));
      EXPECT_EQ(best.report.shortfall, "") << loss << budget;
      EXPECT_LT(test::max_difference(best.resource,
                                     sample(grid, fmt::format("{} + log(1 + x)", budget - mean_log))),
                1e-7)
          << loss << budget;
    }
  }
}

}  // namespace
}  // namespace equipart
