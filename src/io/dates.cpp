#include "io/dates.hpp"

#include <fmt/format.h>
#include <ogr_core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

#include "equipart/runtime/error.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

/// The day, the month and the year in their order as typed, and what follows them.
struct DateWords {
  explicit DateWords(std::string_view text) : rest(text) {
    for (int n = 0; n < 3; ++n) {
      rest.remove_prefix(std::min(rest.find_first_not_of(" ,./-"), rest.size()));
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), numbers[n]).ptr;
      digits[n] = end - rest.data();
      const std::string_view word = rest.substr(0, digits[n] > 0 ? digits[n] : rest.find_first_of(" ,./-"));
      if (digits[n] == 0) numbers[n] = month_called(word);
      rest.remove_prefix(word.size());
      if (n == 0) has_points = rest.starts_with('.');
    }
  }

  static int month_called(std::string_view word) {
    static constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                             "may",       "june",     "july",     "august",
                                                             "september", "october",  "november", "december"};
    const auto* found = std::ranges::find_if(months, [&](std::string_view month) {
      return word.size() >= 3 && same_letters(month.substr(0, word.size()), word);
    });
    return found != months.end() ? static_cast<int>(found - months.begin()) + 1 : 0;
  }

  bool is_all_numbers_with_year_last() const {
    return digits[0] > 0 && digits[1] > 0 && digits[0] < 3 && digits[2] == 4 && !has_points;
  }

  std::array<int, 3> numbers{};
  std::array<std::size_t, 3> digits{};
  bool has_points = false;
  std::string_view rest;
};

/// What follows a date, in seconds since midnight UTC.
std::optional<double> parse_time_of_day(std::string_view text) {
  std::string_view clock = stripped(text, " ,");
  if (clock.ends_with("UTC") || clock.ends_with("GMT")) clock = stripped(clock.substr(0, clock.size() - 3));
  if (clock.empty() || clock == "Z") return 0;
  const std::string_view half = clock.substr(std::max<std::size_t>(clock.size(), 2) - 2);
  const bool is_pm = same_letters(half, "pm"), has_half = is_pm || same_letters(half, "am");
  if (has_half) clock = stripped(clock.substr(0, clock.size() - 2));
  if (clock.starts_with('T')) clock.remove_prefix(1);
  if (clock.find_first_not_of("0:. ") == std::string_view::npos && !has_half)
    return 0;  // as CF's "00:00:0.0"
  OGRField parsed{};
  if (!clock.contains(':') ||
      OGRParseDate(fmt::format("2000-01-01 {}{}", clock.find(':') == 1 ? "0" : "", clock).c_str(), &parsed,
                   0) == 0)
    return std::nullopt;
  const auto& given = parsed.Date;
  const int zone = given.TZFlag > 1 ? 15 * (given.TZFlag - 100) : 0;  // minutes
  const int hour = has_half ? given.Hour % 12 + (is_pm ? 12 : 0) : given.Hour;
  return hour * 3600.0 + (given.Minute - zone) * 60 + given.Second;
}

/// Since 1970-01-01.
double count_gregorian_days(const DateTime& date) {
  return static_cast<double>(
      std::chrono::sys_days(std::chrono::year{date.year} / date.month / date.day).time_since_epoch().count());
}

/// Since a day that depends only on the calendar, which is one of section 4.4.1 of the CF conventions.
double count_calendar_days(const DateTime& date, std::string_view calendar) {
  const auto is_named = [&](std::string_view name) { return same_letters(calendar, name); };
  const auto count_days_in_year = [&](bool is_leap) {
    const int year = is_leap ? 2000 : 2001;
    return count_gregorian_days({year, date.month, date.day}) - count_gregorian_days({year, 1, 1});
  };
  if (is_named("360_day")) return 360.0 * date.year + 30 * date.month + date.day;
  if (is_named("noleap") || is_named("365_day")) return 365.0 * date.year + count_days_in_year(false);
  if (is_named("all_leap") || is_named("366_day")) return 366.0 * date.year + count_days_in_year(true);
  const bool is_mixed = calendar.empty() || is_named("standard") || is_named("gregorian");
  if (is_named("julian") ||
      (is_mixed && std::array{date.year, date.month, date.day} < std::array{1582, 10, 15})) {
    constexpr double julian_days_to_1970 = 719530;  // from the start of year 0 to Gregorian 1970-01-01
    const int leap_years_before = (date.year + 3) / 4;
    return 365.0 * date.year + leap_years_before + count_days_in_year(date.year % 4 == 0) -
           julian_days_to_1970;
  }
  if (is_mixed || is_named("proleptic_gregorian")) return count_gregorian_days(date);
  throw InputError("its calendar \"{:.40}\" is not known", calendar);
}

}  // namespace

DateOrder date_order_in(std::string_view text) {
  const DateWords words(text);
  if (!words.is_all_numbers_with_year_last() || (words.numbers[0] > 12) == (words.numbers[1] > 12))
    return DateOrder::unknown;
  return words.numbers[0] > 12 ? DateOrder::day_first : DateOrder::month_first;
}

bool needs_date_order(std::string_view text) {
  const DateWords words(text);
  return words.is_all_numbers_with_year_last() && words.numbers[0] != words.numbers[1];
}

std::optional<DateTime> parse_date(std::string_view text, DateOrder order) {
  DateWords words(text);
  auto [y, m, d] = words.numbers;
  if (words.digits[0] != 4) {
    if (words.digits[2] != 4) return std::nullopt;
    std::swap(y, d);
    if (words.digits[0] == 0 || (words.is_all_numbers_with_year_last() && order == DateOrder::month_first))
      std::swap(m, d);
  }
  if (m < 1 || m > 12 || d < 1 || d > 31 || !(std::chrono::year{y} / m / d).ok()) return std::nullopt;
  const auto seconds = parse_time_of_day(words.rest);
  return seconds ? std::optional<DateTime>({y, m, d, *seconds}) : std::nullopt;
}

double convert_to_years(const DateTime& date) {
  const double days_before = count_gregorian_days(date) - count_gregorian_days({date.year, 1, 1});
  return date.year +
         (days_before + date.seconds / 86400) / (std::chrono::year{date.year}.is_leap() ? 366 : 365);
}

double convert_to_axis_time(const DateTime& date, std::string_view units, std::string_view calendar) {
  const std::size_t since = units.find(" since ");
  if (since == std::string_view::npos) return convert_to_years(date);
  DateWords words(stripped(units.substr(since + 7)));
  // A month or a day that is left out is the first.
  DateTime epoch{words.numbers[0], std::max(words.numbers[1], 1), std::max(words.numbers[2], 1)};
  const auto seconds = parse_time_of_day(words.rest);
  if (words.digits[0] == 0 || words.digits[0] > 4 || epoch.month > 12 || epoch.day > 31 || !seconds)
    throw InputError("the reference date of its time units \"{:.80}\" cannot be read", units);
  epoch.seconds = *seconds;

  std::string_view unit = stripped(units.substr(0, since));
  if (unit.size() > 2 && (unit.ends_with('s') || unit.ends_with('S'))) unit.remove_suffix(1);
  const double days = count_calendar_days(date, calendar) - count_calendar_days(epoch, calendar);
  if (same_letters(unit, "month") ||
      same_letters(unit, "year")) {  // in whole calendar months, as their writers count
    const DateTime month{date.year, date.month, 1}, next{date.year + date.month / 12, date.month % 12 + 1, 1};
    const double month_length = count_calendar_days(next, calendar) - count_calendar_days(month, calendar);
    const double months = 12 * (date.year - epoch.year) + date.month - epoch.month +
                          (date.day - epoch.day + (date.seconds - epoch.seconds) / 86400) / month_length;
    return same_letters(unit, "month") ? months : months / 12;
  }
  static constexpr std::array<std::pair<std::string_view, double>, 15> seconds_in{{{"week", 604800},
                                                                                   {"day", 86400},
                                                                                   {"d", 86400},
                                                                                   {"hour", 3600},
                                                                                   {"hr", 3600},
                                                                                   {"h", 3600},
                                                                                   {"minute", 60},
                                                                                   {"min", 60},
                                                                                   {"second", 1},
                                                                                   {"sec", 1},
                                                                                   {"s", 1},
                                                                                   {"millisecond", 1e-3},
                                                                                   {"ms", 1e-3},
                                                                                   {"microsecond", 1e-6},
                                                                                   {"nanosecond", 1e-9}}};
  for (const auto& [name, length] : seconds_in) {
    if (same_letters(name, unit)) return (days * 86400 + date.seconds - epoch.seconds) / length;
  }
  throw InputError("its time units \"{:.80}\" are not known", units);
}

}  // namespace equipart
