#include <cmath>

#include "equipart/estimation/particle_filter.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

const Events observations{{{{1.2, 0.4, 2.1, 1.7, 0.9, 1.4, 2.6, 1.1}}}};
const Geometry particle_line{.cells = {100, 1, 1}, .lower = {-9, 0, 0}, .upper = {11, 1, 1}};

ParticleModel model_of(const std::string& density, const std::vector<std::string>& priors,
                       const std::string& drift = "") {
  ParticleModel model;
  for (const std::string& prior : priors) model.add_parameter(prior);
  if (!drift.empty()) model.add_drift(drift);
  model.set_density(density, 1);
  return model;
}

ParticleModel normal_model(const std::string& drift = "") {
  ParticleModel model = model_of("exp(-(x - theta)^2 / 2) / sqrt(2 * pi)", {"theta ~ normal(0, 2)"}, drift);
  model.is_normalised = true;
  return model;
}

struct Figures {
  double mean, sd, predictive_sd, log_evidence;  // of the first parameter
  SolveReport report;
};

Figures figures_of(const Grid& grid, const ParticleModel& model, const Events& events,
                   std::int64_t particles) {
  ParticleFilter filter(grid, model, source_of(events), {.particles = particles});
  while (filter.advance()) {
  }
  const std::vector<double> p = test::gathered(grid, filter.predictive());
  std::array<double, 3> moments{};
  for (int i = 0; i < std::ssize(p); ++i) {
    for (int power = 0; power < 3; ++power)
      moments[power] += p[i] * std::pow(grid.geometry().centre(0, i), power) * grid.geometry().spacing(0);
  }
  EXPECT_NEAR(moments[0], 1, 1e-9);
  const ParticleHistory& history = filter.history();
  return {history.means[0].back(), history.deviations[0].back(),
          std::sqrt(moments[2] - moments[1] * moments[1]), history.log_evidence.back(), filter.report()};
}

TEST(ParticleReference, Fixed) {
  const Figures got = figures_of({test::comm(), particle_line}, normal_model(), observations, 100000);
  EXPECT_NEAR(got.mean, 1.3818181818181818, 0.015);
  EXPECT_NEAR(got.sd, 0.34815531191139565, 0.015);
  EXPECT_NEAR(got.predictive_sd, 1.0588730430094635, 0.015);
  EXPECT_NEAR(got.log_evidence, -11.043398410006985, 0.06);
}

TEST(ParticleReference, Drifting) {
  const Figures got = figures_of({test::comm(), particle_line}, normal_model("theta = theta + 0.3 * noise"),
                                 observations, 100000);
  EXPECT_NEAR(got.mean, 1.4885402472246005, 0.015);
  EXPECT_NEAR(got.sd, 0.5126028219670239, 0.015);
  EXPECT_NEAR(got.predictive_sd, 1.1630828229702974, 0.015);
  EXPECT_NEAR(got.log_evidence, -11.3014724498575, 0.06);
}

// The left half has the chance a / (a + b), which is uniform. After 3000 events there and 1000 on the right
// it is Beta(3001, 1001), 40 times narrower, and they all come at once.
TEST(ParticleFilter, ScalesTheFormulaAndSurvivesEventsThatSayMuch) {
  const Events events{.places = {{{0.3, 1.9}}}, .weights = {3000, 1000}, .times = {1, 1}};
  const Grid grid(test::comm(), test::box({6}, {2}));
  const Figures got = figures_of(
      grid, model_of("b * if(x < 1, a, 1 - a)", {"a ~ uniform(0, 1)", "b ~ exponential(3)"}), events, 4000);
  const double mean = 3001.0 / 4002, sd = std::sqrt(mean * (1 - mean) / 4003);
  EXPECT_NEAR(got.mean, mean, 0.1 * sd);
  EXPECT_NEAR(got.sd, sd, 0.05 * sd);
  EXPECT_NEAR(got.log_evidence, std::lgamma(3001) + std::lgamma(1001) - std::lgamma(4002), 0.15);
}

// Less 2 t, the events are those of the fixed reference, on the centres of the cells.
TEST(ParticleFilter, FollowsAFormulaInTime) {
  Events events = observations;
  for (double& x : events.places[0])
    x += 2 * events.times.emplace_back(0.1 * static_cast<double>(events.times.size()));
  const Grid grid(test::comm(), {.cells = {200, 1, 1}, .lower = {-9.05, 0, 0}, .upper = {10.95, 1, 1}});
  const Figures got =
      figures_of(grid, model_of("exp(-(x - theta - 2 * t)^2 / 2)", {"theta ~ normal(0, 2)"}), events, 10000);
  EXPECT_NEAR(got.mean, 1.3818181818181818, 0.015);
  EXPECT_NEAR(got.log_evidence, -11.043398410006985, 0.06);
}

// From the Kalman filter for (v, m).
TEST(ParticleFilter, LearnsAFixedParameterOfTheDrift) {
  ParticleModel model = model_of("exp(-(x - m)^2 / 2) / sqrt(2 * pi)",
                                 {"v ~ normal(0, 1)", "m ~ normal(0, 2)"}, "m = m + v + 0.3 * noise");
  model.is_normalised = true;
  const Figures got = figures_of({test::comm(), particle_line}, model, observations, 50000);
  EXPECT_NEAR(got.mean, 0.108583, 0.01);
  EXPECT_NEAR(got.sd, 0.182399, 0.01);
  EXPECT_NEAR(got.log_evidence, -12.825838, 0.06);
}

/// A random walk with steps of 0.1, observed with noise of 0.6.
Events simulate_random_walk(int count) {
  Events events;
  Random random(1);
  for (double centre = 0; std::ssize(events.places[0]) < count; centre += 0.1 * random.normal())
    events.places[0].push_back(centre + 0.6 * random.normal());
  return events;
}

/// The posterior mean and standard deviation of the step q ~ uniform(0, 1), from a Kalman filter for each q.
std::pair<double, double> compute_kalman_posterior(const Events& events) {
  std::array<double, 3> moments{};
  for (int n = 0; n < 1000; ++n) {
    const double q = (n + 0.5) / 1000;
    double mean = 0, variance = 1, likelihood = 1;
    for (const double x : events.places[0]) {
      const double spread = (variance += q * q) + 0.36, gain = variance / spread;
      likelihood *= std::exp(-(x - mean) * (x - mean) / (2 * spread)) / std::sqrt(spread);
      mean += gain * (x - mean);
      variance *= 1 - gain;
    }
    for (int power = 0; power < 3; ++power) moments[power] += likelihood * std::pow(q, power);
  }
  const double mean = moments[1] / moments[0];
  return {mean, std::sqrt(moments[2] / moments[0] - mean * mean)};
}

TEST(ParticleFilter, MatchesKalmanFilterForFixedParameterOrReportsTooFewParticles) {
  const Grid grid(test::comm(), particle_line);
  ParticleModel model = model_of("exp(-(x - c)^2 / 0.72) / sqrt(0.72 * pi)",
                                 {"q ~ uniform(0, 1)", "c ~ normal(0, 1)"}, "c = c + q * noise");
  model.is_normalised = true;
  const Events events = simulate_random_walk(400);
  const auto [mean, deviation] = compute_kalman_posterior(events);
  const Figures actual = figures_of(grid, model, events, 5000);
  EXPECT_EQ(actual.report.shortfall, "");
  EXPECT_NEAR(actual.mean, mean, 0.6 * deviation);
  EXPECT_NEAR(actual.sd, deviation, 0.3 * deviation);
  EXPECT_THAT(figures_of(grid, model, events, 500).report.shortfall, HasSubstr("these events need about"));
}

// Less the trend, the parameter is fixed, and its posterior is normal.
TEST(ParticleFilter, SpreadsParameterWhoseDriftHasNoNoise) {
  Events events;
  double sum = 0;
  for (Random random(2); events.size() < 4000;) {
    const double noise = random.normal();
    sum += noise;
    events.places[0].push_back(1e-3 * static_cast<double>(events.size() + 1) + noise);
  }
  const Figures actual =
      figures_of({test::comm(), particle_line}, normal_model("theta = theta + 0.001"), events, 500);
  const double deviation = 1 / std::sqrt(4000.25);
  EXPECT_NEAR(actual.mean, 4 + sum / 4000.25, 0.5 * deviation);
  EXPECT_NEAR(actual.sd, deviation, 0.2 * deviation);
}

TEST(ParticleFilter, IsTheSameOnAnyRanks) {
  for (const char* drift : {"", "m = m + 0.3 * noise"}) {
    const ParticleModel model =
        model_of("exp(-((x - m) / s)^2)", {"m ~ normal(0, 2)", "s ~ lognormal(0, 1)"}, drift);
    const Figures shared = figures_of({test::comm(), particle_line}, model, observations, 1001);
    const Figures alone = figures_of({MPI_COMM_SELF, particle_line}, model, observations, 1001);
    EXPECT_TRUE(test::all_close({shared.mean, shared.sd, shared.predictive_sd, shared.log_evidence},
                                {alone.mean, alone.sd, alone.predictive_sd, alone.log_evidence}, 1e-9));
  }
}

TEST(ParticleFilter, SaysWhenItHasLostTheEvents) {
  const Grid grid(test::comm(), particle_line);
  const Events jump{.places = {{{0, 7}}}, .weights = {50, 50}};
  EXPECT_THAT(
      figures_of(grid, model_of("exp(-(x - m)^2)", {"m ~ normal(0, 1)"}, "m = m + 0.1 * noise"), jump, 500)
          .report.shortfall,
      HasSubstr("at the time 2 the weights rested on"));
  EXPECT_THAT(test::refusal([&] { figures_of(grid, model_of("x < m", {"m ~ uniform(1, 2)"}), jump, 500); }),
              HasSubstr("at the time 2 an event is impossible"));
}

TEST(ParticleModel, RefusesWhatItCannotRead) {
  const auto refusal = [](const std::string& prior, const std::string& drift = "") {
    return test::refusal([&] { model_of("1", {prior}, drift); });
  };
  EXPECT_THAT(refusal("m = 3"), HasSubstr("must have the form"));
  EXPECT_THAT(refusal("x ~ normal(0, 1)"), HasSubstr("is taken"));
  EXPECT_THAT(refusal("m ~ cauchy(0, 1)"), HasSubstr("a prior is"));
  EXPECT_THAT(refusal("m ~ normal(0, -1)"), HasSubstr("must be positive"));
  EXPECT_THAT(refusal("m ~ normal(0, 1)", "n = m"), HasSubstr("must name a parameter"));
}

}  // namespace
}  // namespace equipart
