#include <numbers>

#include "equipart/assessment/unbounded.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using std::numbers::pi;
using test::all_close;
using testing::HasSubstr;

constexpr Interval whole_line{-INFINITY, INFINITY}, half_line{0, INFINITY};

std::vector<double> figures(const Misspecification& costs) {
  return {costs.expected_cost, costs.actual_cost, costs.opportunity_cost(), costs.rho(), costs.regret()};
}

Misspecification on_grid(const Grid& grid, std::string_view assumed, std::string_view truth) {
  const Model model("1/S", {"integral(S) = 1"});
  const Field p = test::density(grid, assumed), q = test::density(grid, truth);
  return misspecification(model, p, allocate(p, model).resource, q, allocate(q, model).resource);
}

UnboundedProblem problem_on(const std::vector<Interval>& box, std::string_view assumed,
                            std::string_view truth, const Model& model = Model("1/S", {"integral(S) = 1"})) {
  return {box, Formula::parse(assumed, axis_names()), Formula::parse(truth, axis_names()), model};
}

Misspecification settled(const UnboundedProblem& problem) {
  const UnboundedMisspecification found = misspecification(test::comm(), problem);
  EXPECT_EQ(found.report.shortfall, "");
  return found.costs;
}

Misspecification on_plane(double r) {
  return settled(problem_on({whole_line, whole_line}, "exp(-(x^2 + y^2) / (2 * 0.7^2))",
                            fmt::format("exp(-(x^2 + y^2) / (2 * ({} * 0.7)^2))", r),
                            Model("1/S", {"integral(S) = 2"})));
}

TEST(Misspecification, MatchesTheReferenceOnThePlane) {
  const double expected = 6.157521601035993;
  EXPECT_TRUE(all_close(figures(on_plane(0.8)),
                        {expected, 4.527589412526466, -1.6299321885095273, -0.36, 0.5867755878634302}, 1e-6,
                        1e-9));
  EXPECT_TRUE(all_close(figures(on_plane(1.2)),
                        {expected, 10.995574287564272, 4.838052686528279, 0.44, 2.1287431820724425}, 1e-6,
                        1e-9));
  EXPECT_TRUE(all_close(figures(on_plane(1.4)),
                        {expected, 153.93804002589886, 147.78051842486286, 0.96, 141.8692976878683}, 1e-6,
                        1e-9));
  const Misspecification wide = on_plane(1.5);
  EXPECT_EQ(wide.actual_cost, INFINITY);
  EXPECT_EQ(wide.regret(), INFINITY);
  EXPECT_EQ(wide.rho(), 1);
}

TEST(Misspecification, DivergesAtTheRootOfTwo) {
  EXPECT_TRUE(all_close({on_plane(1.4142).actual_cost}, {4 * pi * 0.49 / (2 - 1.4142 * 1.4142)}, 1e-6));
  EXPECT_EQ(on_plane(std::numbers::sqrt2).actual_cost, INFINITY);
}

TEST(Misspecification, MatchesTheReferenceOnADisconnectedDomain) {
  const Grid box(test::comm(), unit_box(2, 64));
  const Grid grid =
      box.masked(sample(box, "(x < 0.25 and y < 0.5) or (x > 0.5 and y > 0.375 and y < 0.875)"));
  EXPECT_TRUE(all_close(
      figures(on_grid(grid, "exp(-(x^2+y^2)/(2*0.3^2))", "exp(-(x^2+y^2)/(2*0.54^2))")),
      {0.17250695100120034, 0.667098060336308, 0.4945911093351077, 0.7414069066334364, 0.3453609626404223},
      1e-8));
}

TEST(Misspecification, IsInfiniteOnlyIfEventsFallWhereNoneWereExpected) {
  const Grid grid(test::comm(), unit_box(1, 32));
  EXPECT_EQ(on_grid(grid, "x < 0.5", "1").regret(), INFINITY);
  EXPECT_NEAR(on_grid(grid, "x < 0.5", "x < 0.25").regret(), 0.25, 1e-9);
}

TEST(Misspecification, FindsAPeakOfAnyPlaceAndWidth) {
  // On a line, a shift of d widths multiplies the cost by exp(d^2 / 2).
  const double expected = 2 * std::sqrt(2 * pi) * 1e-3;
  const Misspecification costs =
      settled(problem_on({whole_line}, "exp(-(x - 500)^2 / 2e-6)", "exp(-(x - 500.002)^2 / 2e-6)"));
  EXPECT_TRUE(all_close({costs.expected_cost, costs.actual_cost}, {expected, expected * std::exp(2)}, 1e-6));
}

TEST(Misspecification, SeesATailThatGrowsOnlyFarAway) {
  EXPECT_EQ(settled(problem_on({whole_line}, "exp(-x^2)", "exp(-x^2) + 1e-200 * exp(-x^2 / 3)")).actual_cost,
            INFINITY);
}

TEST(Misspecification, SumsPowerTailsOrSaysThatItCannot) {
  // S = 2 (1 + x)^-3, so q = (n - 1) (1 + x)^-n costs (n - 1) / (2 (n - 4)).
  const auto against = [](std::string_view truth) { return problem_on({half_line}, "(1 + x)^-6", truth); };
  EXPECT_TRUE(all_close({settled(against("(1 + x)^-4.5")).actual_cost}, {3.5}, 1e-6));
  EXPECT_EQ(misspecification(test::comm(), against("(1 + x)^-4")).costs.actual_cost, INFINITY);

  const UnboundedMisspecification slow = misspecification(test::comm(), against("(1 + x)^-4 / log(2 + x)"));
  EXPECT_TRUE(std::isnan(slow.costs.actual_cost));
  EXPECT_THAT(slow.report.shortfall, HasSubstr("undetermined"));
}

TEST(Misspecification, SumsPowerTailsOnThePlane) {
  const Misspecification costs =
      settled(problem_on({whole_line, whole_line}, "(1 + x^2 + y^2)^-3", "(1 + x^2 + y^2)^-4"));
  EXPECT_TRUE(
      all_close({costs.expected_cost, costs.actual_cost, costs.least_cost}, {8 * pi, 4 * pi, 3 * pi}, 1e-6));
}

TEST(Misspecification, GivesNoNumberForAnIntegralThatDoesNotSettle) {
  const UnboundedProblem pole = problem_on({whole_line}, "x^2 * exp(-x^2)", "exp(-2 * x^2)");
  const Misspecification costs = misspecification(test::comm(), pole).costs;
  EXPECT_TRUE(std::isnan(costs.actual_cost));  // int dx / |x|
  EXPECT_TRUE(all_close({costs.least_cost}, {std::sqrt(2 * pi)}, 1e-6));
}

TEST(Misspecification, TakesOtherModelsOnUnboundedDomains) {
  // S = -log p, so the expected cost is the entropy, and the regret the Kullback-Leibler divergence.
  UnboundedProblem problem =
      problem_on({half_line}, "exp(-x / 2)", "exp(-2 * x)", Model("S", {"integral(exp(-S)) = 1"}));
  problem.lower = -INFINITY;
  const Misspecification costs = settled(problem);
  EXPECT_TRUE(all_close({costs.expected_cost, costs.regret()}, {1 + std::log(2), std::log(4) - 0.75}, 1e-6));
}

TEST(Misspecification, FillsUpToABoundOnAnUnboundedDomain) {
  // S = min(1, e^(1 - x)) spends 2.
  UnboundedProblem problem =
      problem_on({half_line}, "exp(-2 * x)", "exp(-3 * x)", Model("1/S", {"integral(S) <= 2"}));
  problem.upper = 1;
  const UnboundedMisspecification found = misspecification(test::comm(), problem, 1e-5);  // S has a kink
  EXPECT_TRUE(all_close({found.costs.expected_cost, found.costs.actual_cost},
                        {1 + std::exp(-2), 1 + std::exp(-3) / 2}, 1e-4));
}

TEST(Misspecification, RefusesWhatIsNoDensity) {
  const auto refusal = [](std::string_view truth) {
    return test::refusal([&] { settled(problem_on({whole_line}, "exp(-x^2)", truth)); });
  };
  EXPECT_THAT(refusal("1 / (1 + abs(x))"),
              HasSubstr("the true density: its integral over the unbounded domain is infinite"));
  EXPECT_THAT(refusal("x * exp(-x^2)"), HasSubstr("must not be negative"));
}

}  // namespace
}  // namespace equipart
