#pragma once

#include "equipart/estimation/particle_model.hpp"
#include "equipart/space/events.hpp"
#include "equipart/space/grid.hpp"
#include "estimation/particle_cloud.hpp"

namespace equipart {

/// Evaluates a model's formulas for a rank's particles, a batch of them at a time. Every rank holds the
/// places of all cells for that. A particle whose density is negative or not finite has the likelihood 0.
class ParticleFormulas {
 public:
  /// Collective.
  ParticleFormulas(const Grid& grid, const ParticleModel& model);

  /// Turns the standard normal variables of the drifting parameters into draws from their priors.
  void start(Positions& positions) { positions = outputs_of(starts_, positions, {}); }
  /// `noise` has a column for each parameter.
  void drift(Positions& positions, const Positions& noise, double time, double gap);
  /// The parameters themselves.
  Positions values(const Positions& positions) { return outputs_of(values_, positions, {}); }

  /// The logarithm of what the density is divided by.
  Column log_totals(const Positions& positions, double time);
  /// Adds sum w log p(x) over the events from `begin` up to `end`.
  void add_log_likelihood(const Particles& particles, const Events& events, std::size_t begin,
                          std::size_t end, Column& sums);
  /// Collective. The weighted sum of the particles' densities.
  Field mixture(const Positions& positions, const Column& weights, double time);

 private:
  enum Slot { time_slot = 3, gap_slot, first_parameter_slot };

  void bind(Program& program, const Positions& columns, std::size_t first, int count,
            std::size_t skipped = 0);
  Positions outputs_of(Program& program, const Positions& positions, const Positions& noise);
  /// Calls visit(place, first, count, values) with one output for each batch of particles at each place.
  template <class Visit>
  void sweep(const Positions& positions, const Events& places, std::size_t begin, std::size_t end, int output,
             Visit visit);

  Grid grid_;
  bool is_normalised_;
  Events cells_;  // weighted by their volumes
  Program starts_, drifts_, values_, density_;
  std::vector<Batch> bound_;
};

}  // namespace equipart
