// Answers computed independently, from closed forms and with CVXPY.

#include <cmath>

#include "equipart/allocation/allocate.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using test::all_close;

Allocation solved(const Grid& grid, std::string_view density, const Model& model) {
  Allocation best = allocate(test::density(grid, density), model);
  EXPECT_EQ(best.report.shortfall, "");
  return best;
}

std::vector<double> at_cells(const Grid& grid, const Field& field, const std::vector<Triple>& cells) {
  const Block<double> whole = test::gathered(grid.partition(), grid.to_block(field, NAN));
  std::vector<double> values(cells.size());
  std::ranges::transform(cells, values.begin(),
                         [&](const Triple& cell) { return *whole.at(cell[0], cell[1], cell[2]); });
  return values;
}

TEST(AllocateReference, Hot1dGamma1) {
  const Grid grid(test::comm(), test::box({16}, {1}));
  const Model model("S^-1", {"integral(S) = 2"});

  const Allocation best = solved(grid, "0.1 + exp(-(x - 0.3)^2 / 0.05)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {0.4244046839}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.21220234195}, 1e-8));
  EXPECT_TRUE(
      all_close(test::gathered(grid, best.resource),
                {1.80609302056, 2.26256938022, 2.71951423866, 3.07934137281, 3.25815647195, 3.21229798149,
                 2.95308104979, 2.54291586878, 2.0746651839, 1.64328180919, 1.31853660005, 1.1235984351,
                 1.03237072272, 0.99874672663, 0.988673719289, 0.986157418866},
                1e-8));
}

TEST(AllocateReference, Hot2dGammaHalf) {
  const Grid grid(test::comm(), test::box({12, 8}, {2, 1}));
  const Model model("S^-0.5", {"integral(S) = 3"});

  const Allocation best = solved(grid, "exp(-x^2 - 2*y^2 - x*y)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {0.645633179856}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.107605529976}, 1e-8));
  EXPECT_TRUE(all_close(at_cells(grid, best.resource, {{0, 0, 0}, {6, 4, 0}, {3, 4, 0}, {11, 7, 0}}),
                        {4.74238113641, 0.960133575362, 2.018536396, 0.0388123728022}, 1e-8));
}

TEST(AllocateReference, Hot3dGamma2) {
  const Grid grid(test::comm(), test::box({6, 5, 4}, {1, 2, 1.5}));
  const Model model("S^-2", {"integral(S) = 5"});

  const Allocation best = solved(grid, "1 + x + y*z^2", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {0.343217510429}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.137287004171}, 1e-8));
  EXPECT_TRUE(all_close(at_cells(grid, best.resource, {{0, 0, 0}, {3, 2, 2}, {1, 2, 3}, {5, 4, 3}}),
                        {1.33243325781, 1.74809482979, 1.86138602603, 2.21623517276}, 1e-8));
}

TEST(AllocateReference, Hot2dContinuum) {
  const Grid grid(test::comm(), test::box({128, 128}, {3, 3}));
  const Model model("S^-1.5", {"integral(S) = 4"});

  const Allocation best = solved(grid, "exp(-x^2 - y^2)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {0.828944100193}, 1e-4));
  EXPECT_TRUE(all_close(best.multipliers, {0.310854037573}, 1e-4));
}

TEST(AllocateReference, HotBounds) {
  const Grid grid(test::comm(), test::box({16}, {1}));
  Model model("S^-1", {"integral(S) = 1"});
  model.lower = 0.5;
  model.upper = 1.6;

  const Allocation best = solved(grid, "0.01 + exp(-(x - 0.3)^2 / 0.05)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {0.759589139775}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.822532067992}, 1e-8));
  EXPECT_TRUE(
      all_close(test::gathered(grid, best.resource),
                {0.869669812987, 1.15956337122, 1.43723825988, 1.6, 1.6, 1.6, 1.57648656262, 1.33090094767,
                 1.04232930848, 0.760556599417, 0.52325513772, 0.5, 0.5, 0.5, 0.5, 0.5},
                1e-8));
  EXPECT_EQ(best.appraisal.sites_at_lower, 5);
  EXPECT_EQ(best.appraisal.sites_at_upper, 3);
}

TEST(AllocateReference, HotTwoConstraints) {
  const Grid grid(test::comm(), test::box({16}, {1}));
  const Model model("S^-1", {"integral(S) = 1", "integral(S^2) = 1.1"});

  const Allocation best = solved(grid, "0.1 + exp(-(x - 0.3)^2 / 0.05)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {0.859102496456}, 1e-7));
  EXPECT_TRUE(all_close(best.multipliers, {0.199405566383, 0.299862240942}, 1e-7));
  EXPECT_TRUE(
      all_close(test::gathered(grid, best.resource),
                {0.949023269747, 1.11763053581, 1.275642343, 1.39402643748, 1.45116088474, 1.43660834436,
                 1.35302889114, 1.21568372158, 1.0496952954, 0.885649360918, 0.752848672818, 0.66814570039,
                 0.626941145656, 0.611471487602, 0.606805853474, 0.605638055893},
                1e-7));
}

TEST(AllocateReference, Boltzmann) {
  const Grid grid(test::comm(), test::box({8}, {2}));
  Model model("S", {"integral(exp(-2*S)) = 3"});
  model.lower = -INFINITY;

  const Allocation best = solved(grid, "exp(-x^2) * (1 + x)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {-0.309023120194}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.166666666667}, 1e-8));
  EXPECT_TRUE(all_close(test::gathered(grid, best.resource),
                        {-0.440767712641, -0.478603060372, -0.437130102704, -0.321180524524, -0.133762096001,
                         0.123125086444, 0.448083357165, 0.840097468062},
                        1e-8, 1e-10));
}

TEST(AllocateReference, LogBenefit) {
  const Grid grid(test::comm(), test::box({8}, {2}));
  const Model model("-log(0 + S)", {"integral(S) = 3"});

  const Allocation best = solved(grid, "1 + x^2", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {-0.53012925938}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.333333333333}, 1e-8));
  EXPECT_TRUE(all_close(test::gathered(grid, best.resource),
                        {0.654362416107, 0.734899328859, 0.895973154362, 1.13758389262, 1.45973154362,
                         1.86241610738, 2.34563758389, 2.90939597315},
                        1e-8, 1e-10));
  EXPECT_EQ(best.appraisal.sites_at_lower, 0);
}

TEST(AllocateReference, LogBenefitWithZeros) {
  const Grid grid(test::comm(), test::box({16}, {1}));
  const Model model("-log(1 + S)", {"integral(S) = 0.5"});

  const Allocation best = solved(grid, "0.1 + exp(-(x - 0.3)^2 / 0.05)", model);

  EXPECT_TRUE(all_close({best.appraisal.cost}, {-0.608873290038}, 1e-8));
  EXPECT_TRUE(all_close(best.multipliers, {0.827895600604}, 1e-8));
  EXPECT_TRUE(all_close(test::gathered(grid, best.resource),
                        {0, 0.312134663685, 0.895646144354, 1.43047003983, 1.72093691346, 1.64488167415,
                         1.23524602519, 0.657442923699, 0.103241615633, 0, 0, 0, 0, 0, 0, 0},
                        1e-8, 1e-10));
  EXPECT_EQ(best.appraisal.sites_at_lower, 8);
}

// Here S is the volume V that a facility serves, and the Lagrangian is not convex.
TEST(AllocateReference, FacilityExponents) {
  struct Case {
    int dimension, power;
    double exponent, cost;
  };
  const std::vector<Case> cases{{1, 1, 0.5, 0.017025428775},
                                {1, 2, 0.333333333333, 0.00032119365015},
                                {2, 1, 0.666666666667, 0.127363004638},
                                {2, 2, 0.5, 0.017025428775},
                                {3, 1, 0.75, 0.25120688671},
                                {3, 2, 0.6, 0.0648963093246}};
  for (const auto& [dimension, power, exponent, cost] : cases) {
    const Grid grid(test::comm(), unit_box(dimension, 6));

    const Allocation best =
        solved(grid, "exp(-3*x)", Model(fmt::format("S^({}/{})", power, dimension), {"integral(1/S) = 50"}));

    const std::vector<double> volume = test::gathered(grid, best.resource);
    const double slope = std::log(volume[5] / volume[0]) / (3 * 5.0 / 6);
    EXPECT_TRUE(all_close({slope, best.appraisal.cost}, {exponent, cost}, 1e-8)) << dimension << ' ' << power;
  }
}

}  // namespace
}  // namespace equipart
