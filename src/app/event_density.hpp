#pragma once

#include "app/event_table.hpp"
#include "app/landscape.hpp"

namespace equipart {

/// What density.points and [estimate] ask for. Every method is collective, and throws InputError.
class EventDensity {
 public:
  /// Passes over the events once, unless the box is known and times play no part.
  EventDensity(const Comm& comm, const Deck& deck, EventTable events);

  /// If the deck gives no corner, the box is taken from the mask's polygons, or else from the events.
  const Geometry& geometry() const { return geometry_; }
  /// Of longitude and latitude, or empty.
  const std::string& crs() const { return crs_; }
  const KernelOptions& options() const { return options_; }
  const EventTable& events() const { return events_; }

  /// The grid and its mask, without a density yet.
  Landscape blank_landscape(const Comm& comm, const Footprint& bytes) const;
  KernelEstimate estimate_on(const Grid& grid) const;

 private:
  const Deck& deck_;
  EventTable events_;
  Geometry geometry_;
  std::string crs_;
  KernelOptions options_;
};

/// Collective. As read_landscape does for density.points, from a table that is already open.
Landscape landscape_of_events(const Comm& comm, const Deck& deck, const EventTable& table,
                              FootprintOf footprint, double duration = 0);

}  // namespace equipart
