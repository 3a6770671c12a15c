#pragma once

#include "app/results.hpp"

namespace equipart {

struct EventCount;

/// Collective. The whole of `estimate` for the methods "dirichlet" and "particles".
ExitCode estimate_by_updating(Run& run);

// What these methods and online allocation share. `key` names the table.

/// Throws InputError if no event is inside.
void require_events_inside(const Deck& deck, std::string_view key, const EventCount& count);
/// Adds the figures, and a notice if some were outside.
void report_events(const Run& run, std::string_view key, const EventCount& count, Summary& summary);

}  // namespace equipart
