#include <cmath>

#include "equipart/numerics/program.hpp"
#include "equipart/numerics/random.hpp"
#include "numerics/feature_scan.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

FeatureScan scan_in_time(std::string_view text, double horizon) {
  return scan_features({Formula::parse(text, {"t", "x"})}, "t", {{"x"}, {{{0, 1}}}},
                       {.high = horizon, .scale = horizon});
}

TEST(IntervalEvaluator, EnclosesSampledValuesOfEveryOperation) {
  Random random(1);
  for (const char* text : {"a + b",
                           "a - b",
                           "a * b",
                           "a * a",
                           "a / b",
                           "-a",
                           "a^2",
                           "a^3",
                           "a^-1",
                           "a^-2",
                           "a^0.7",
                           "a^-1.5",
                           "abs(a)^b",
                           "a < b",
                           "a <= b",
                           "floor(a) == floor(b)",
                           "ceil(a) != sign(b)",
                           "a > 0 and b > 0",
                           "a > 0 or b > 0",
                           "if(a > 0, b, a)",
                           "min(a, b)",
                           "max(a, b)",
                           "sqrt(a)",
                           "cbrt(a)",
                           "exp(a)",
                           "expm1(a)",
                           "log(a)",
                           "log1p(a)",
                           "sin(a)",
                           "cos(a)",
                           "tan(a)",
                           "asin(a)",
                           "acos(a)",
                           "atan(a)",
                           "atan2(a, b)",
                           "sinh(a)",
                           "cosh(a)",
                           "tanh(a)",
                           "erf(a)",
                           "erfc(a)"}) {
    const Formula formula = Formula::parse(text, {"a", "b"});
    IntervalEvaluator evaluator({formula}, {"a", "b"});
    Program program({formula}, {"a", "b"});
    for (int trial = 0; trial < 300; ++trial) {
      std::array<Enclosure, 2> box;
      for (int slot = 0; slot < 2; ++slot) {
        const double low = 3 * random.normal(), width = std::exp(2 * random.normal() - 1);
        box[slot] = {low, low + width};
        program.set(slot, low + width * random.uniform());
      }
      evaluator.evaluate(box);
      program.run(1);
      const double value = program.output(0)[0], rounding = 1e-13 * std::abs(value);
      if (!std::isfinite(value)) continue;
      ASSERT_LE(evaluator.get_output(0).low, value + rounding) << text;
      ASSERT_GE(evaluator.get_output(0).high, value - rounding) << text;
    }
  }
}

TEST(FeatureScan, LocatesEverySwitch) {
  const FeatureScan scan = scan_in_time("x * (t - floor(t) > 0.55 and t - floor(t) < 0.75)", 1.9);
  std::vector<double> times;
  for (const auto [before, after] : scan.switches) times.insert(times.end(), {before, after});
  EXPECT_TRUE(test::all_close(times, {0.55, 0.55, 0.75, 0.75, 1, 1, 1.55, 1.55, 1.75, 1.75}, 0, 1e-10));
}

TEST(FeatureScan, RefinesMeshAtNarrowPeaks) {
  for (const char* text : {"exp(-((t - 61.3) / 0.001)^2)", "1 / (1 + ((t - 61.3) / 0.001)^2)",
                           "1 / cosh(1000 * (t - 61.3))", "1e-30 * exp(60 - ((t - 61.3) / 0.001)^2)",
                           "exp(-1e6 * ((x - 0.3)^2 + (t - 61.3)^2))", "cos((t - 61.3) / 100)^2e10"}) {
    const FeatureScan scan = scan_in_time(text, 100);
    EXPECT_GT(scan.get_index(61.302) - scan.get_index(61.298), 1) << text;
    EXPECT_LT(scan.mesh.size(), 60) << text;
  }
}

TEST(FeatureScan, EndsOnComparisonWhoseSidesStayEqual) {
  const FeatureScan scan = scan_in_time("max(t + t, 2 * t) + (t > 3)", 10);
  ASSERT_EQ(scan.switches.size(), 1);
  EXPECT_NEAR(scan.switches[0].after, 3, 1e-10);
}

}  // namespace
}  // namespace equipart
