#include "equipart/assessment/inference.hpp"

#include "equipart/allocation/allocate.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using test::all_close;

constexpr std::size_t true_candidate = 2;

Field optimum(const Grid& grid, std::string_view density, std::string_view loss = "1/S") {
  return allocate(test::density(grid, density), Model(loss, {"integral(S) = 1"})).resource;
}

std::vector<Field> candidates_on(const Grid& grid) {
  std::vector<Field> predictions;
  for (const char* density : {"1", "exp(-2*x-y)", "exp(-2*x^2-y^2)", "exp(-x^2-2*y^2)"})
    predictions.push_back(optimum(grid, density));
  return predictions;
}

/// The same on any number of ranks.
Observation noisy(const Grid& grid, const Field& resource, double noise, int seed) {
  Observation observed{grid, resource.clone()};
  for (const CellRun& run : grid.runs()) {
    Random random = Random(seed, run.j).from(2 * static_cast<std::uint64_t>(run.i.begin));
    for (int i = 0; i < run.i.size(); ++i) observed.resource[run.first_site + i] += noise * random.normal();
  }
  return observed;
}

TEST(Inference, MatchesTheReferenceScores) {
  const Grid grid(test::comm(), unit_box(2, 16));
  const std::vector<Field> predictions = candidates_on(grid);
  Observation observed{grid, sample(grid, "0.3*sin(97*x+61*y^2)")};
  for (std::size_t site = 0; site < observed.resource.size(); ++site)
    observed.resource[site] += 3 * predictions[true_candidate][site];

  const std::vector<Match> matches = rank_predictions(observed, predictions);
  std::vector<double> scores(4), scales(4);
  for (const Match& match : matches) {
    scores[match.candidate] = match.score;
    scales[match.candidate] = match.scale;
  }
  EXPECT_EQ(matches.front().candidate, true_candidate);
  EXPECT_TRUE(all_close(
      scores, {0.838911508858984, 0.11698311411659608, 0.04151932430725919, 0.36090498999754206}, 1e-8));
  EXPECT_TRUE(all_close(
      scales, {3.059892741880719, 3.022424873886728, 3.0478700887760333, 2.9995833661593907}, 1e-8));
}

TEST(Inference, PicksTheTruthUnderNoiseOfHalfTheMean) {
  const Grid grid(test::comm(), unit_box(2, 32));
  const std::vector<Field> predictions = candidates_on(grid);
  int picked = 0;
  for (int seed = 0; seed < 200; ++seed)
    picked +=
        rank_predictions(noisy(grid, predictions[true_candidate], 0.5, seed), predictions)[0].candidate ==
        true_candidate;
  RecordProperty("picked", picked);
  EXPECT_GE(picked, 190);
}

TEST(Inference, RejectsTheTruthAsOftenAsTheSignificanceSays) {
  const Grid grid(test::comm(), unit_box(2, 32));
  const Field resource = optimum(grid, "exp(-2*x^2-y^2)");
  for (const bool noise_is_known : {false, true}) {
    int rejected = 0;
    for (int seed = 0; seed < 200; ++seed) {
      Observation observed = noisy(grid, resource, 0.5, seed);
      if (noise_is_known) observed.noise = 0.5;
      rejected += !rank_predictions(observed, {&resource, 1}, 0.2)[0].fits;
    }
    RecordProperty(noise_is_known ? "known" : "estimated", rejected);
    EXPECT_NEAR(rejected, 40, 17);  // three standard deviations
  }
}

TEST(Inference, SaysWhenNoCandidateFits) {
  const Grid grid(test::comm(), unit_box(2, 32));
  const std::vector<Field> predictions = candidates_on(grid);
  Observation observed = noisy(grid, optimum(grid, "exp(-12*((x-0.6)^2+(y-0.5)^2))"), 0.5, 1);
  for (const Match& match : rank_predictions(observed, predictions)) EXPECT_FALSE(match.fits);
  observed.noise = 0.5;
  for (const Match& match : rank_predictions(observed, predictions)) EXPECT_FALSE(match.fits);
}

TEST(Inference, TiesCandidatesThatPredictTheSame) {
  const Grid grid(test::comm(), unit_box(2, 32));
  std::vector<Field> predictions;
  predictions.push_back(optimum(grid, "exp(-2*x)", "S^-3"));
  predictions.push_back(optimum(grid, "exp(-4*x)", "S^-3"));
  predictions.push_back(optimum(grid, "exp(-2*x)"));
  for (const double noise : {0.0, 0.1}) {
    std::vector<std::array<int, 4>> found;
    for (const Match& match : rank_predictions(noisy(grid, predictions[2], noise, 3), predictions))
      found.push_back({static_cast<int>(match.candidate), match.rank, match.ties, match.fits});
    EXPECT_EQ(found, (std::vector<std::array<int, 4>>{{1, 1, 1, 1}, {2, 1, 1, 1}, {0, 3, 0, 0}}));
  }
}

TEST(Inference, FitsTheExponent) {
  const Grid grid(test::comm(), unit_box(3, 8));
  const Observation observed{grid, optimum(grid, "exp(-3*x*y-z)", "S^-0.5")};
  EXPECT_NEAR(fitted_exponent(observed, test::density(grid, "exp(-3*x*y-z)")), 2.0 / 3, 1e-8);
  EXPECT_TRUE(std::isnan(fitted_exponent(observed, test::density(grid, "1"))));
}

TEST(Inference, MeasuresTheGradientAcrossRanks) {
  const Grid grid(test::comm(), unit_box(2, 10));
  const Field uniform(grid.measure(), 1);
  // Y / c has the slopes 3/4 and 1. The last row and column lack one each, and their corner both.
  const Match match = rank_predictions({grid, sample(grid, "0.5 + 3*x + 4*y")}, {&uniform, 1})[0];
  EXPECT_NEAR(match.gradient_norm, (81 * 1.25 + 9 * 0.75 + 9 * 1) / 100, 1e-12);
}

TEST(Inference, KnowsThePercentilesOfChiSquared) {
  EXPECT_TRUE(all_close({chi_squared_tail(3.841458820694124, 1), chi_squared_tail(18.307038053275146, 10),
                         chi_squared_tail(101044.31993864199, 100001)},
                        {0.05, 0.05, 0.01}, 1e-8));
}

}  // namespace
}  // namespace equipart
