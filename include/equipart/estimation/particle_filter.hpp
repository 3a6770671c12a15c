#pragma once

#include "equipart/estimation/dirichlet.hpp"
#include "equipart/estimation/particle_model.hpp"
#include "equipart/runtime/report.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart {

struct ParticleOptions {
  std::int64_t particles = 2000;
  std::uint64_t seed = 0;
};

/// The figures of a filter after each time with events.
struct ParticleHistory {
  std::vector<double> times{}, events{}, log_evidence{};
  std::vector<double> effective_size{};                    ///< the least that these events left
  std::vector<std::vector<double>> means{}, deviations{};  ///< for each parameter
};

/// The posterior of a model's parameters, by sequential Monte Carlo. A step takes in the events of one time;
/// without times they come at 1, 2, 3 and so on. An event's weight is the power of its likelihood.
///
/// The particles are resampled once their effective number falls to half. If all parameters are fixed, events
/// are taken in by such shares as get no further, and Metropolis moves follow that keep the posterior
/// exactly. If some drift, those without noise move by a kernel that keeps the mean and the covariance.
///
/// Every method that is not const is collective. Ranks change the result only by rounding.
class ParticleFilter final : public LongSolver {
 public:
  /// Events outside the grid or its mask are only counted. Throws InputError.
  ParticleFilter(const Grid& grid, const ParticleModel& model, const EventSource& events,
                 ParticleOptions options = {});
  ~ParticleFilter() override;

  /// Throws InputError if an event is impossible for every particle.
  bool advance() override;
  double share_done() const override;
  void keep(Archive& archive) override;

  EventCount count() const;
  const ParticleHistory& history() const;
  /// It falls short if the weights ever rested on a handful of particles, or if parameters without noise
  /// beside drifting ones have gathered too much sampling error.
  SolveReport report() const;
  std::int64_t resamplings() const;

  struct Sample {
    std::vector<std::vector<double>> values;  ///< for each parameter
    std::vector<double> weights;
  };
  /// All particles, on rank 0.
  Sample sample();
  /// After a step: the density of an event that comes `ahead` after the last, by default the mean gap between
  /// the times. Its integral is the chance that the event falls on the grid.
  Field predictive(std::optional<double> ahead = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace equipart
