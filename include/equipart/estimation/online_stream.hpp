#pragma once

#include "equipart/estimation/dirichlet.hpp"
#include "equipart/model/changing_density.hpp"
#include "equipart/space/archive.hpp"

namespace equipart {

/// Events in the order of their times. Every rank holds them all.
class EventStream {
 public:
  struct Arrival {
    double time, weight;
    Landing landing;
    std::uint64_t digest;  ///< of its time, place and weight
  };

  /// Collective. The events must have times, of which `start` becomes 0.
  EventStream(const Grid& grid, const EventSource& events, double start = 0);

  /// Those with after < time <= until.
  std::span<const Arrival> between(double after, double until) const;
  /// Of those up to this time.
  EventCount count(double until) const;

  /// The density of the next event, given all that have arrived. The stream must outlive it.
  ChangingDensity predictive(Dirichlet prior) const;

  /// Collective. Saves a checksum of the events up to `now`. On loading it throws InputError if they differ.
  void keep(Archive& archive, double now) const;

 private:
  std::vector<Arrival> arrivals_;
  double start_;
};

}  // namespace equipart
