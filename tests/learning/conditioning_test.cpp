#include "learning/learning_fixture.hpp"

namespace equipart {
namespace {

/// Powers of origin + unit n for 31 years n, in reverse order if asked, and a target that does not depend on
/// those. The features span the same polynomials in n for any origin and unit.
test::Table make_polynomial_table(int degree, double origin, double unit, bool is_reversed, FitLoss loss) {
  test::Table table;
  Random random(4);
  for (int n = -15; n <= 15; ++n) {
    for (int repeat = 0; repeat < 3; ++repeat) {
      std::vector<double>& row = table.emplace_back(1, origin + unit * n);
      while (std::ssize(row) < degree) row.push_back(row.back() * row.front());
      if (is_reversed) std::ranges::reverse(row);
      const double y = std::cos(n / 4.0) + (loss == FitLoss::squared ? 0.01 : 1) * random.normal();
      row.push_back(loss == FitLoss::squared ? y : std::copysign(1, y));
    }
  }
  return table;
}

// The powers of these integers are exact, so the centred table has the same least cost. The condition numbers
// of the quartics are up to 5e9.
TEST(FitConditioning, ReachesLeastCostForAnyOriginUnitAndOrder) {
  for (const FitLoss loss : {FitLoss::squared, FitLoss::logistic, FitLoss::hinge}) {
    for (const int degree : {3, 4}) {
      const double least =
          fit_linear(test::samples_of(make_polynomial_table(degree, 0, 1, false, loss)), {loss}).cost;
      for (const auto& [origin, unit] : {std::pair{2005.0, 1.0}, {4000, 1}, {300, 0.25}}) {
        const test::Table table = make_polynomial_table(degree, origin, unit, origin == 4000, loss);
        const LinearFit fit = fit_linear(test::samples_of(table), {loss});
        SCOPED_TRACE(fmt::format("loss {}, degree {}, origin {}", static_cast<int>(loss), degree, origin));
        EXPECT_EQ(fit.report.shortfall, "");
        EXPECT_THAT(fit.collinear, testing::IsEmpty());
        // Rounding in the standardised features, times the condition number, limits this.
        EXPECT_NEAR(fit.cost, least, 1e-4 * least);
        EXPECT_NEAR(test::cost_of(fit.model, table, {loss}), least, 1e-4 * least);
      }
    }
  }
}

TEST(FitConditioning, ReachesLeastCostOrReportsAnL1PenaltyTooWeakToResolve) {
  const double least =
      fit_linear(test::samples_of(make_polynomial_table(4, 0, 1, false, FitLoss::squared)), {}).cost;
  const Samples samples = test::samples_of(make_polynomial_table(4, 2005, 1, false, FitLoss::squared));

  for (const Regulariser& negligible : {Regulariser{.l1 = 1e-30}, Regulariser{.l1_bound = 1e30}}) {
    const LinearFit fit = fit_linear(samples, {.regulariser = negligible});
    EXPECT_EQ(fit.report.shortfall, "");
    EXPECT_NEAR(fit.cost, least, 1e-4 * least);
  }
  EXPECT_THAT(fit_linear(samples, {.regulariser = {.l1 = 1e-12}}).report.shortfall,
              testing::HasSubstr("nearly collinear"));
  EXPECT_EQ(fit_linear(samples, {.regulariser = {.l1 = 1e-2}}).report.shortfall, "");
}

TEST(FitConditioning, ListsOnlyExactlyCollinearFeatures) {
  test::Table table = make_polynomial_table(4, 2005, 1, false, FitLoss::squared);
  const double least = fit_linear(test::samples_of(table), {}).cost;
  for (std::vector<double>& row : table) row.insert(row.end() - 1, 7 - 0.3 * row[0]);
  const LinearFit fit = fit_linear(test::samples_of(table), {});
  EXPECT_THAT(fit.collinear, testing::ElementsAre(4));
  EXPECT_NEAR(fit.cost, least, 1e-4 * least);
}

TEST(FitConditioning, TreatsFeatureThatVariesByRoundingAsConstant) {
  for (const FitLoss loss : {FitLoss::squared, FitLoss::logistic}) {
    test::Table table = test::random_table(50, 1, loss);
    const FitOptions options{loss, {.l2 = 0.01}};
    const LinearFit expected = fit_linear(test::samples_of(table), options);
    for (int n = 0; std::vector<double>& row : table) row.insert(row.begin(), ++n % 3 == 0 ? 0.1 + 0.2 : 0.3);
    const LinearFit fit = fit_linear(test::samples_of(table), options);
    EXPECT_EQ(fit.model.deviations[0], 0);
    EXPECT_NEAR(test::score_of(fit.model, {0.31, 2}), test::score_of(expected.model, {2}), 1e-8);
  }
}

}  // namespace
}  // namespace equipart
