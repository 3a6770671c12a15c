#pragma once

#include "app/run.hpp"
#include "equipart/io/grid_projection.hpp"
#include "equipart/io/table.hpp"
#include "equipart/space/events.hpp"

namespace equipart {

/// A table of events. [density] says which of its columns are the places, the weights and the times, and
/// which times are wanted. Rank 0 reads it.
struct EventTable {
  /// Collective. `key` names the file. Throws InputError, and so does the source, naming the line.
  EventTable(const Comm& comm, const Deck& deck, std::string_view key)
      : EventTable(comm, deck, key, nullptr) {}
  /// The same, with the reading timed as such. It must not outlive the run.
  EventTable(Run& run, std::string_view key) : EventTable(run.comm(), run.deck(), key, &run) {}

  /// From now on the source gives longitudes from `west` to `west` + 360. So do all copies of it and of this
  /// table.
  void wrap_longitudes(double west) { *west_ = west; }
  /// Takes the same events from `read`, and still wraps their longitudes.
  void set_source(EventSource read);
  /// Collective. From now on the source gives longitude and latitude in the coordinates of `grid`.
  void project_onto(const Comm& comm, const Geometry& grid);

  int dimension = 0;
  bool is_lon_lat = false, has_times = false;
  EventSource source;

 private:
  EventTable(const Comm& comm, const Deck& deck, std::string_view key, Run* clock);

  std::shared_ptr<std::optional<double>> west_ = std::make_shared<std::optional<double>>();
};

/// Converts the first two coordinates. An event without an image is moved far outside any grid.
void project_events(const PointProjection& projection, Events& events);

/// Collective. Gives every rank the events of `sender`.
void broadcast(const Comm& comm, Events& events, int sender = 0);

// These work on one rank, and throw InputError.

/// `subject` is what needs them.
void require_times(bool has_times, std::string_view subject);

/// Of the table's present row.
void require_latitude(const TableReader& table, double latitude);

/// The one that density.time_column asks for, if the events have times.
std::optional<std::size_t> time_column(const Deck& deck, const TableReader& table);
/// The one that density.weight asks for, if the events have weights.
std::optional<std::size_t> weight_column(const Deck& deck, const TableReader& table);
/// Of the table's present row.
double read_weight(const TableReader& table, std::size_t column);

}  // namespace equipart
