#include "app/date_keys.hpp"

#include <cmath>

namespace equipart {
namespace {

/// The text with each digit replaced by 9.
std::string get_digit_pattern(std::string_view text) {
  std::string pattern(text);
  std::ranges::replace_if(pattern, [](char c) { return c >= '0' && c <= '9'; }, '9');
  return pattern;
}

}  // namespace

bool accepts_dates(const Key& key) {
  return key.name == start_time_key || key.name == "density.period" || key.name == "estimate.times";
}

bool has_date_form(std::string_view text, bool any_form) {
  const std::string pattern = get_digit_pattern(text);
  const auto starts_with_any = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return pattern.starts_with(prefix); });
  };
  if (starts_with_any({"9999-99-9", "9999-9-9"})) return true;
  return any_form && (pattern == "9999-99" || pattern == "99-99-9999" || pattern == "99/99/9999" ||
                      starts_with_any({"9999/99/9", "9999/9/9"}) || parse_date(text, DateOrder::day_first) ||
                      parse_date(text, DateOrder::month_first));
}

DateTime parse_key_date(std::string_view text) {
  const DateOrder order = date_order_in(text);
  if (needs_date_order(text) && order == DateOrder::unknown)
    throw InputError("\"{:.40}\" could have the day or the month first; write it as 2004-07-31", text);
  const std::string full = fmt::format("{}{}", text, get_digit_pattern(text) == "9999-99" ? "-01" : "");
  if (const auto date = parse_date(full, order)) return *date;
  throw InputError("\"{:.40}\" is not a valid date", text);
}

double read_start_time(const Deck& deck, std::string_view units, std::string_view calendar) {
  if (const auto date = deck.find<std::string>(start_time_key))
    return deck.about(start_time_key,
                      [&] { return convert_to_axis_time(parse_key_date(*date), units, calendar); });
  const auto start = deck.get<double>(start_time_key);
  if (!std::isfinite(start)) throw InputError("{} must be finite", deck.describe(start_time_key));
  return start;
}

}  // namespace equipart
