#pragma once

#include "app/deck.hpp"
#include "io/dates.hpp"

// Dates as the values of keys. These functions throw InputError.

namespace equipart {

constexpr std::string_view start_time_key = "density.time";

/// Whether the key holds instants, as opposed to durations.
bool accepts_dates(const Key& key);

/// Whether `text` must not be evaluated as a formula, because it begins like 2004-07-31. With `any_form` that
/// is also so for 2004-07, 2004/07/31, 31.7.2004 and 31 Jul 2004.
bool has_date_form(std::string_view text, bool any_form);

DateTime parse_key_date(std::string_view text);

/// density.time. A date is converted to the CF units and calendar of a time axis, or without those to years.
double read_start_time(const Deck& deck, std::string_view units = "", std::string_view calendar = "");

}  // namespace equipart
