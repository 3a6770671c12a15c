#include "learning/learning_fixture.hpp"
#include "learning/sketch.hpp"

namespace equipart {
namespace {

using enum FitLoss;
using test::random_table, test::samples_of, test::Table;
using testing::ElementsAre, testing::HasSubstr;

/// The cost is as reported, and no small move lowers it: neither of one coefficient, nor of all at random.
void expect_minimum(const Table& table, const FitOptions& options, int moves = 40) {
  const LinearFit fit = fit_linear(samples_of(table), options);
  EXPECT_EQ(fit.report.shortfall, "");
  EXPECT_NEAR(test::cost_of(fit.model, table, options), fit.cost, 1e-9 * fit.cost);
  Random random(1);
  for (int move = 0; move < moves; ++move) {
    LinearModel moved = fit.model;
    if (move % 2 == 0) {
      moved.weights[random.below(moved.weights.size())] += 1e-3 * random.normal();
    } else {
      for (double& weight : moved.weights) weight += weight == 0 ? 0 : 1e-4 * random.normal();
      moved.intercept += 1e-4 * random.normal();
    }
    EXPECT_GE(test::cost_of(moved, table, options), fit.cost * (1 - 1e-9));
  }
}

TEST(Fit, FindsTheMinimumOfTallAndWideTables) {
  for (int seed = 0; const FitLoss loss : {squared, hinge, logistic}) {
    for (const auto& [rows, features] : {std::pair{9, 1}, {200, 7}, {150, 26}, {20, 60}}) {
      for (const Regulariser& regulariser : {Regulariser{0.03, 0}, {0, 0.05}, {0.01, 0.01}}) {
        SCOPED_TRACE(++seed);
        expect_minimum(random_table(rows, features, loss, seed), {loss, regulariser});
      }
    }
  }
}

// So many rows start from a sample, and most of the hinge's rest.
TEST(Fit, FindsTheMinimumOfALongTable) {
  for (const FitLoss loss : {hinge, logistic}) {
    for (const double penalty : {0.0, 0.01})
      expect_minimum(random_table(100000, 3, loss), {loss, {penalty, penalty}}, 12);
  }
}

// A sample of the rows misses most of these features, or sees only one class in them.
TEST(Fit, RareFeaturesDoNotLeadItAstray) {
  for (int seed = 0; const FitLoss loss : {hinge, logistic, logistic}) {
    Table table = random_table(30000, 2, loss, ++seed);
    for (int row = 0; row < std::ssize(table); ++row) {
      for (const int period : {9973, 4999, 2003, 997, 499, 251})
        table[row].insert(table[row].begin(), row % period == period / 2 ? 1 : 0);
    }
    expect_minimum(table, {loss, {.l2 = 1e-9}}, 12);
  }
}

TEST(Fit, ASketchGivesWhatTheGramMatrixDoes) {
  Table table = random_table(130000, 64, squared);
  const FitOptions options{squared, {0.01, 0.01}};
  const Samples samples = samples_of(table);
  const LinearFit sketched = learning::fit_by_sketch(samples, options).value_or(LinearFit{}),
                  exact = cross_validate(samples, options, {.strengths = {0, 0}, .folds = 2}).fit;
  EXPECT_NEAR(sketched.cost, exact.cost, 1e-9 * exact.cost);
  EXPECT_NEAR(sketched.model.intercept, exact.model.intercept, 1e-5);
  EXPECT_TRUE(test::all_close(sketched.model.weights, exact.model.weights, 0, 1e-5));

  table[70000][5] = 1e7;  // no sample can stand for this
  EXPECT_FALSE(learning::fit_by_sketch(samples_of(table), options).has_value());
}

TEST(Fit, DoesNotDependOnTheRanks) {
  for (const FitLoss loss : {squared, hinge, logistic}) {
    const Table table = random_table(500, 6, loss);
    const FitOptions options{loss, {0.02, 0.01}};
    EXPECT_TRUE(test::all_close(fit_linear(samples_of(table), options).model.weights,
                                fit_linear(samples_of(table, MPI_COMM_SELF), options).model.weights, 1e-8));
  }
}

TEST(Fit, ABoundActsAsThePenaltyThatIsItsMultiplier) {
  for (const FitLoss loss : {squared, hinge, logistic}) {
    const Samples samples = samples_of(random_table(300, 8, loss));
    const LinearFit penalised = fit_linear(samples, {loss, {0.02, 0.3}});
    const std::vector<double>& weights = penalised.model.weights;
    const LinearFit bounded =
        fit_linear(samples, {loss, {.l1_bound = l1_norm(weights), .l2_bound = l2_norm(weights)}});
    EXPECT_NEAR(bounded.cost, penalised.risk, 1e-8);
    EXPECT_TRUE(test::all_close(bounded.model.weights, weights, 0, 1e-4));
    EXPECT_TRUE(test::all_close({bounded.multipliers[0], bounded.multipliers[1]}, {0.02, 0.3}, 1e-2));
    EXPECT_THAT(fit_linear(samples, {loss, {0.02, 0.3, 100, 100}}).multipliers, ElementsAre(0, 0));
  }
}

// With isotropic features, the excess of the mean squared error is |slopes - truth|^2 + offset^2. The
// intercept and the finite size add 3% to the formula, and the mean of the trials scatters by 3%.
TEST(Fit, TheExcessRiskOfLeastSquaresIsSigmaSquaredDOverNMinusD) {
  constexpr int features = 60, trials = 60;
  constexpr double sigma = 0.5;
  Random random(7);
  for (const int rows : {180, 600}) {
    double excess = 0;
    for (int trial = 0; trial < trials; ++trial) {
      Table table(rows, std::vector<double>(features + 1));
      for (std::vector<double>& row : table) {
        std::ranges::generate(row, [&] { return random.normal(); });
        row.back() = sigma * row.back() + std::reduce(row.begin(), row.end() - 1);
      }
      const LinearModel model = fit_linear(samples_of(table), {}).model;
      excess += std::pow(model.offset(), 2) / trials;
      for (const double slope : model.slopes()) excess += std::pow(slope - 1, 2) / trials;
    }
    EXPECT_NEAR(excess / (sigma * sigma * features / (rows - features)), 1, 0.1) << rows;
  }
}

TEST(Fit, ConstantAndCollinearFeaturesChangeNoPrediction) {
  for (const FitLoss loss : {squared, hinge, logistic}) {
    Table table = random_table(200, 2, loss);
    const LinearFit plain = fit_linear(samples_of(table), {loss});
    for (std::vector<double>& row : table) row.insert(row.end() - 1, {0.1, 7 - 3 * row[0]});
    const LinearFit fit = fit_linear(samples_of(table), {loss});
    const std::vector<double>& w = plain.model.weights;
    EXPECT_NEAR(fit.cost, plain.cost, 1e-9);
    EXPECT_TRUE(test::all_close(fit.model.weights, {w[0] / 2, w[1], 0, -w[0] / 2}, 1e-4));
    EXPECT_THAT(fit.collinear, ElementsAre(3));
    EXPECT_EQ(fit.model.deviations[2], 0);
  }
}

TEST(Fit, KeepsItsDigitsFarFromTheOriginAndWithNearlyCollinearFeatures) {
  Table table;
  table.reserve(101);
  for (int n = 0; n <= 100; ++n) {
    const double t = 1 + n / 100.0;
    table.push_back(
        {1e9 + n, t * t, t * t * t, std::pow(t, 4), std::pow(t, 5), 5 + n - 2 * t * t + 3 * std::pow(t, 4)});
  }
  const LinearFit fit = fit_linear(samples_of(table), {});
  EXPECT_LT(fit.cost, 1e-12);
  EXPECT_TRUE(test::all_close(fit.model.slopes(), {1, -2, 0, 3, 0}, 0, 0.01));
}

TEST(Fit, SaysWhenTheLogisticLossHasNoMinimum) {
  const Samples apart = samples_of({{0, -1}, {1, -1}, {2, 1}, {3, 1}}),
                touching = samples_of({{0, -1}, {0, 1}, {0, -1}, {1, 1}, {1, 1}});
  for (const Samples* samples : {&apart, &touching}) {
    EXPECT_THAT(fit_linear(*samples, {logistic}).report.shortfall, HasSubstr("a plane separates"));
    EXPECT_TRUE(fit_linear(*samples, {logistic, {.l2 = 1e-6}}).report.converged());
  }
  EXPECT_LT(fit_linear(apart, {hinge}).cost, 1e-12);
}

TEST(Fit, RefusesWhatItCannotUse) {
  const auto refusal = [](const Table& table, const FitOptions& options) {
    return test::refusal([&] { std::ignore = fit_linear(samples_of(table), options); });
  };
  EXPECT_THAT(refusal({{1, 1}, {2, 1}}, {hinge}), HasSubstr("a single class"));
  EXPECT_THAT(refusal({{1, 0}, {2, 1}}, {logistic}), HasSubstr("must be -1 and 1"));
  EXPECT_THAT(refusal({{1, 0}, {NAN, 1}}, {}), HasSubstr("feature 1 holds a value that is not finite"));
  EXPECT_THAT(refusal({{1, 0}, {2, 1}}, {squared, {.l1 = -1}}), HasSubstr("l1 must be"));
  EXPECT_THAT(refusal({std::vector<double>(most_features + 2)}, {}), HasSubstr("the limit is 5000"));
}

// With a fold for each row, the test risk does not depend on how they are dealt. Without a penalty, it does
// not depend on the standardising either.
TEST(FitPath, LeavingOneOutAgreesWithFitsThatLackTheRow) {
  for (const FitLoss loss : {squared, logistic}) {
    const Table table = random_table(40, 2, loss, 3);
    double risk = 0;
    for (int row = 0; row < 40; ++row) {
      Table others = table;
      others.erase(others.begin() + row);
      risk += test::cost_of(fit_linear(samples_of(others), {loss}).model, {table[row]}, {loss}) / 40;
    }
    const RegularisationPath path =
        cross_validate(samples_of(table), {loss}, {.strengths = {0, 1}, .folds = 40});
    EXPECT_NEAR(path.points[1].test_risk, risk, 1e-6);
  }
}

// The risks are from cvxpy with Clarabel, on the same folds. They level off once the rows are separated.
TEST(FitPath, TheHingesTestRisksAgreeWithLinearProgramming) {
  const RegularisationPath path =
      cross_validate(samples_of(random_table(80, 30, hinge)), {hinge}, {.points = 12, .seed = 4});
  const std::array risks{0.675, 0.5160164, 0.4282319, 0.4189643, 0.4063263, 0.4068311, 0.4068311};
  const std::array zeros{30, 23, 23, 19, 9, 10, 10};
  for (std::size_t n = 0; n < risks.size(); ++n) {
    EXPECT_NEAR(path.points[n].test_risk, risks[n], 1e-6);
    EXPECT_EQ(std::ranges::count(path.points[n].weights, 0), zeros[n]);
  }
  EXPECT_EQ(path.best, 4);
}

TEST(FitPath, StartsFromNoWeightsAndFindsTheDipOfTheTestRisk) {
  for (const FitLoss loss : {squared, logistic}) {
    const Table table = random_table(80, 30, loss);
    const PathOptions options{.points = 12, .seed = 4};
    const RegularisationPath path = cross_validate(samples_of(table), {loss}, options),
                             alone = cross_validate(samples_of(table, MPI_COMM_SELF), {loss}, options);
    const PathPoint& best = path.points[path.best];
    EXPECT_EQ(path.fit.report.shortfall, "");
    EXPECT_LT(l1_norm(path.points.front().weights), 1e-6);
    EXPECT_LT(best.test_risk, 0.8 * std::min(path.points.front().test_risk, path.points.back().test_risk));
    EXPECT_NEAR(path.fit.cost, fit_linear(samples_of(table), {loss, best.regulariser}).cost, 1e-9);
    EXPECT_NEAR(best.test_risk, alone.points[alone.best].test_risk, 1e-6);
  }
}

}  // namespace
}  // namespace equipart
