#include "equipart/io/table.hpp"
#include "learning/learning_fixture.hpp"

namespace equipart {
namespace {

using enum FitLoss;

/// The squared loss sees only means and covariances. These 22 rows have the correlations of the diabetes data
/// of Efron, Hastie, Johnstone and Tibshirani, and its target's mean and deviation.
Samples diabetes() {
  // clang-format off
  test::Table lower{
    {},
    {0.173737100563661},
    {0.185084666146556, 0.0881613990227624},
    {0.335427587067073, 0.241010486649049, 0.395410898717712},
    {0.260060820150262, 0.0352768191755295, 0.249777421742412, 0.242464022707041},
    {0.219243139847508, 0.1426372570335, 0.261169911164426, 0.185548462612901, 0.896662957810489},
    {-0.0751809748751463, -0.379089629227332, -0.366810978405029, -0.178761631225643, 0.0515193643148205, -0.196455123744179},
    {0.203840899728756, 0.332115093082965, 0.413806601831441, 0.257650053283515, 0.54220728052324, 0.659816888666644, -0.738492729258382},
    {0.270774241418167, 0.149916136495838, 0.446156538573252, 0.393480109044832, 0.515502924368946, 0.318356665141562, -0.39857729342871, 0.617858973993729},
    {0.301731007632838, 0.208133216200389, 0.388679993900039, 0.390430023116037, 0.325716753060709, 0.290600375497045, -0.273697301475841, 0.417212113712201, 0.464668846691368},
    {0.18788875071892, 0.0430619984516054, 0.586450134474689, 0.441481758562571, 0.212022481014551, 0.174053586968743, -0.394789250670918, 0.430452884744773, 0.565882592442744, 0.382483484248581}};
  // clang-format on
  for (std::size_t i = 0; i < lower.size(); ++i) {  // from correlations to their Cholesky factor
    std::vector<double>& row = lower[i];
    row.push_back(1);
    for (std::size_t j = 0; j <= i; ++j) {
      row[j] -= std::inner_product(row.data(), row.data() + j, lower[j].data(), 0.0);
      row[j] = j < i ? row[j] / lower[j][j] : std::sqrt(row[j]);
    }
  }
  test::Table table(22, std::vector<double>(11));
  for (std::size_t n = 0; n < table.size(); ++n) {
    for (std::size_t j = n / 2; j < 11; ++j)
      table[n][j] = (n % 2 == 0 ? 1 : -1) * std::sqrt(11) * lower[j][n / 2];
    table[n][10] = 152.13348416289594 + 77.00574586945044 * table[n][10];
  }
  return test::samples_of(table);
}

Samples breast_cancer() {
  test::Table table;
  for (TableReader file(EQUIPART_SOURCE_DIR "/input/fit/breast_cancer.csv"); file.next();) {
    table.emplace_back();
    for (std::size_t column = 0; column <= 30; ++column) table.back().push_back(file.finite_number(column));
  }
  return test::samples_of(table);
}

TEST(FitReference, RidgeDiabetes) {
  const LinearFit fit = fit_linear(diabetes(), {squared, {.l2 = 0.1}});
  EXPECT_TRUE(
      test::all_close({fit.cost, fit.model.intercept}, {1517.5402061087377, 152.13348416289594}, 1e-9));
  EXPECT_TRUE(test::all_close(fit.model.weights,
                              {0.06224876917, -9.855138313, 23.29242398, 14.3534525, -3.970074378,
                               -3.368888842, -8.974539966, 5.503865019, 21.11002773, 4.126244149},
                              1e-8));
}

TEST(FitReference, ElasticNetDiabetes) {
  const LinearFit fit = fit_linear(diabetes(), {squared, {.l1 = 2, .l2 = 0.1}});
  EXPECT_TRUE(
      test::all_close({fit.cost, fit.model.intercept}, {1688.4618310189796, 152.13348416289594}, 1e-9));
  EXPECT_TRUE(test::all_close(
      fit.model.weights,
      {0, -6.539625011, 22.77679744, 12.56433942, 0, -1.175979471, -10.60469459, 0, 20.27191663, 2.796085467},
      1e-8));
}

TEST(FitReference, SvmBreastCancer) {
  const Samples samples = breast_cancer();
  const LinearFit fit = fit_linear(samples, {hinge, {.l2 = 0.01}});
  EXPECT_NEAR(fit.cost, 0.06607775610635665, 1e-9);
  EXPECT_NEAR(fit.model.intercept, -0.2125861854246828, 1e-4);
  EXPECT_TRUE(test::all_close(
      fit.model.weights,
      {0.2425165468,   0.2858297788,    0.2388360879,  0.2634644495,  -0.08300426764, -0.2598386541,
       0.4744895895,   0.4545578459,    0.09958832319, -0.3426087921, 0.4976549977,   -0.1446439592,
       0.4096016238,   0.4107154653,    0.1719871263,  -0.3090306331, -0.1192524704,  0.2036149699,
       -0.09580542339, -0.3124863282,   0.353205197,   0.5075042287,  0.3194261042,   0.3529091975,
       0.3665676272,   0.0006208374345, 0.4676370396,  0.4181759761,  0.4179701284,   0.2529275428},
      0, 1e-4));
  EXPECT_DOUBLE_EQ(performance_of(fit.model, hinge, samples).error_rate, 8 / 569.0);
}

// The costs are from cvxpy with Clarabel, at a tolerance of 1e-12.
TEST(FitReference, EveryLossWithPenaltiesAndBounds) {
  const Samples samples = breast_cancer();
  const std::vector<std::pair<FitOptions, double>> cases{
      {{hinge, {0.01, 0, INFINITY, INFINITY}}, 0.115879707233},
      {{hinge, {0.003, 0.02, INFINITY, INFINITY}}, 0.0979172606816},
      {{hinge, {0, 0, 3, INFINITY}}, 0.0994735040151},
      {{hinge, {0, 0, INFINITY, 1}}, 0.0797318339017},
      {{hinge, {0, 0, 3, 0.8}}, 0.106183642769},
      {{logistic, {0, 0.01, INFINITY, INFINITY}}, 0.0995913754847},
      {{logistic, {0.01, 0, INFINITY, INFINITY}}, 0.15930738064},
      {{logistic, {0, 0, 4, 1}}, 0.155511200424},
      {{squared, {0, 0, 0.5, 0.15}}, 0.213166465108},
  };
  for (const auto& [options, cost] : cases) {
    const LinearFit fit = fit_linear(samples, options);
    EXPECT_EQ(fit.report.shortfall, "");
    EXPECT_NEAR(fit.cost, cost, 2e-9 * cost);
  }
}

}  // namespace
}  // namespace equipart
