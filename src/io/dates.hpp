#pragma once

#include <optional>
#include <string_view>

namespace equipart {

/// Which comes first in a date such as 01/02/2004.
enum class DateOrder { unknown, day_first, month_first };

/// What the text shows of that, by a number over 12.
DateOrder date_order_in(std::string_view text);

/// Whether it is a date that could be read in either order.
bool needs_date_order(std::string_view text);

struct DateTime {
  int year, month, day;
  double seconds = 0;  ///< since midnight UTC; a time zone can take it outside the day
};

/// A date, and perhaps a time of day and a zone. The year has four digits, and the month may be an English
/// name. With points between, as in 2.7.2004, the day is first.
std::optional<DateTime> parse_date(std::string_view text, DateOrder order);

/// 2004-07-02 is 2004.5.
double convert_to_years(const DateTime& date);

/// The number that stands for `date` on a time axis with these CF attributes, such as "days since 2000-01-01"
/// and "noleap". Units without "since" give years. Throws InputError if they cannot be interpreted.
double convert_to_axis_time(const DateTime& date, std::string_view units, std::string_view calendar);

}  // namespace equipart
