#include "equipart/numerics/anneal.hpp"

#include <numeric>

#include "equipart/numerics/anneal_moves.hpp"
#include "numerics/regression.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::DoubleNear, testing::Each, testing::ElementsAre, testing::HasSubstr;
using Reals = std::vector<double>;

double rastrigin(const Reals& x) {
  double sum = 0;
  for (const double entry : x) sum += 10 + entry * entry - 10 * std::cos(2 * std::numbers::pi * entry);
  return sum;
}

TEST(Random, HasTheMomentsOfItsDistributionsAndCanBeReadOutOfTurn) {
  Random random(3, 1);
  Reals uniform, normal_squares, dice;
  for (int n = 0; n < 40000; ++n) {
    uniform.push_back(random.uniform());
    normal_squares.push_back(std::pow(random.normal(), 2));
    dice.push_back(random.below(6));
  }
  EXPECT_NEAR(mean_of(uniform).value, 0.5, 0.006);
  EXPECT_NEAR(mean_of(uniform).error, std::sqrt(1 / 12.0 / 40000), 2e-5);
  EXPECT_NEAR(mean_of(normal_squares).value, 1, 0.03);
  EXPECT_NEAR(mean_of(dice).value, 2.5, 0.035);
  EXPECT_EQ(Random(3, 1).from(4).uniform(), uniform[1]);
  EXPECT_NE(Random(3, 2).uniform(), uniform[0]);
}

// It has 11^6 local minima in this box, and its least is 0 at the origin.
TEST(Anneal, FindsTheLeastOfRastriginsFunction) {
  const auto found =
      anneal(Reals(6, 4.0), rastrigin, moves::Shift{{2}, -5.12, 5.12}, {geometric_cooling(10, 1e-7), 100000});
  EXPECT_THAT(found.state, Each(DoubleNear(0, 1e-3)));
  EXPECT_EQ(found.energy, rastrigin(found.state));
}

// Minimising sum w / S with sum S = 12 and S >= 1 gives S = max(1, c sqrt w).
TEST(Anneal, KeepsABudgetAndABoundOnAMatrix) {
  using Matrix = std::vector<Reals>;
  const auto loss = [](const Matrix& s) {
    return 0.01 / s[0][0] + 4 / s[0][1] + 16 / s[1][0] + 25 / s[1][1];
  };
  const Matrix s =
      anneal(Matrix(2, Reals(2, 3)), loss, moves::Transfer{{1}, 1}, {geometric_cooling(1, 1e-10), 20000})
          .state;
  EXPECT_TRUE(test::all_close({s[0][0], s[0][1], s[1][0], s[1][1]}, {1, 2, 4, 5}, 1e-3));
  EXPECT_NEAR(s[0][0] + s[0][1] + s[1][0] + s[1][1], 12, 1e-10);
}

TEST(Anneal, PlacesEightQueens) {
  const auto attacks = [](const std::array<int, 8>& rows) {
    int count = 0;
    for (int a = 0; a < 8; ++a) {
      for (int b = 0; b < a; ++b) count += rows[a] == rows[b] || std::abs(rows[a] - rows[b]) == a - b ? 1 : 0;
    }
    return count;
  };
  auto found = anneal(std::array<int, 8>{}, attacks, moves::Hop{4, 0, 7}, {linear_cooling(1, 0.05), 50000});
  EXPECT_EQ(found.energy, 0);
  std::ranges::sort(found.state);
  EXPECT_THAT(found.state, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

// Bits cannot be sent between ranks as they are, so this also takes the other way to share the best replica.
TEST(Anneal, PacksAKnapsackAsWellAsDynamicProgramming) {
  constexpr int items = 24, capacity = 300;
  Random random(5);
  std::vector<int> weights, values, best(capacity + 1);
  for (int item = 0; item < items; ++item) {
    weights.push_back(10 + random.below(40));
    values.push_back(10 + random.below(40));
    for (int room = capacity; room >= weights.back(); --room)
      best[room] = std::max(best[room], best[room - weights.back()] + values.back());
  }
  const auto regret = [&](const std::vector<bool>& taken) -> double {
    if (std::inner_product(taken.begin(), taken.end(), weights.begin(), 0) > capacity) return INFINITY;
    return -std::inner_product(taken.begin(), taken.end(), values.begin(), 0);
  };
  const auto found = anneal_replicas(test::comm(), 3, std::vector<bool>(items, true), regret, moves::Flip{3},
                                     {inverse_cooling(40, 2), 60000});
  EXPECT_EQ(regret(found.best.state), -best[capacity]);
}

TEST(Anneal, ReplicasAreTheSameOnAnyRanks) {
  const auto run = [](const Comm& comm) {
    return anneal_replicas(comm, 5, Reals(4, 3.0), rastrigin, moves::Shift{},
                           {.schedule = geometric_cooling(1, 0.1), .steps = 300, .seed = 2});
  };
  const auto shared = run(test::comm()), alone = run(MPI_COMM_SELF);
  EXPECT_EQ(shared.energies, alone.energies);
  EXPECT_EQ(shared.best.state, alone.best.state);
  EXPECT_EQ(shared.best.energy, std::ranges::min(shared.energies));
  EXPECT_LT(shared.best.energy, std::ranges::max(shared.energies));
}

TEST(Anneal, StallsOnlyOnceItIsCold) {
  const auto flat = [](const Reals& /*state*/) { return 1.0; };
  // The temperature is within twice its last from step 900.
  EXPECT_NEAR(anneal(Reals(1), flat, moves::Shift{}, {geometric_cooling(1024, 1), 1000, 20}).steps, 920, 16);
  EXPECT_THAT(test::refusal([] { static_cast<void>(geometric_cooling(1, 2)); }), HasSubstr("from 1 to 2"));
}

// A state of two levels spends 1 / (1 + e^(1/T)) of its time on the upper one.
TEST(Anneal, VisitsStatesAsBoltzmannWeighsThem) {
  int visits = 0;
  const auto toggle = [&](int& level, Random& /*random*/) { visits += std::exchange(level, 1 - level); };
  EXPECT_EQ(anneal(0, std::identity(), toggle, {linear_cooling(0.7, 0.7), 50000}).state, 0);
  EXPECT_NEAR(visits / 50000.0, 1 / (1 + std::exp(1 / 0.7)), 0.006);
}

// Anscombe's first set has the slope 0.5001 with a standard error of 0.1179, and t is 2.262 for 9 degrees.
TEST(Regression, MatchesAnscombesLine) {
  const std::vector<LineFit::Point> points{{10, 8.04},  {8, 6.95},  {13, 7.58}, {9, 8.81},
                                           {11, 8.33},  {14, 9.96}, {6, 7.24},  {4, 4.26},
                                           {12, 10.84}, {7, 4.82},  {5, 5.68}};
  const LineFit line(points);
  EXPECT_TRUE(
      test::all_close({line.slope, line.intercept, line.margin}, {0.5001, 3.0001, 0.1179 * 2.262}, 3e-4));
}

}  // namespace
}  // namespace equipart
