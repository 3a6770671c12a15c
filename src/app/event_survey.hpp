#pragma once

#include "app/event_table.hpp"
#include "equipart/space/field.hpp"

namespace equipart {

/// What one pass over the events shows.
struct EventSurvey {
  /// Of each axis, and then of the time. Those of the axes leave out the outliers.
  std::array<Interval, 4> ranges;
  double time_deviation = 0, effective_count = 0;
  std::int64_t count = 0, in_unit_box = 0;
  /// Where to cut the circle of longitudes instead, if the events lie across the antimeridian.
  std::optional<double> better_west{};
};

/// Collective. An outlier, such as a failed geocode at (0, 0), lies beyond the central 98% of the events, and
/// of their weight, by more than three times that range. If there is one, this takes a second pass. Throws
/// InputError if there are no events.
EventSurvey survey_events(const EventTable& table);

}  // namespace equipart
