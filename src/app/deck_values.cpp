#include "app/deck_values.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "app/date_keys.hpp"
#include "equipart/numerics/formula.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const Key& key, const toml::node& node) {
  std::ostringstream shown;
  node.visit([&](const auto& value) { shown << value; });
  throw InputError("must be {}, not {:.80}", key.expectation(), node.is_table() ? "a table" : shown.str());
}

/// The text of a TOML date, or of a string that has the form of one.
std::optional<std::string> find_date_text(const Key& key, const toml::node& node) {
  if (node.is_string()) {
    const std::string& text = node.as_string()->get();
    return has_date_form(text, accepts_dates(key)) ? std::optional(text) : std::nullopt;
  }
  std::ostringstream text;
  if (node.is_date()) text << node.as_date()->get();
  if (node.is_date_time()) text << node.as_date_time()->get();
  return text.view().empty() ? std::nullopt : std::optional(text.str());
}

/// A number may be typed as a constant formula, such as "2*pi". A date counts in years.
double as_number(const Key& key, const toml::node& node) {
  if (const auto date = find_date_text(key, node)) {
    if (accepts_dates(key)) return convert_to_years(parse_key_date(*date));
    throw InputError("must be {}, not the date {:.80}{}", key.expectation(), *date,
                     key.name == "evolve.times" ? "; they count from density.time, which may be a date" : "");
  }
  double value = NAN;
  if (node.is_integer()) value = static_cast<double>(node.as_integer()->get());
  if (node.is_floating_point()) value = node.as_floating_point()->get();
  if (node.is_string()) value = Formula::parse(node.as_string()->get(), {}).constant().value_or(NAN);
  const bool whole = key.type == KeyType::integer || key.type == KeyType::integers;
  if (std::isnan(value) || (whole && (value != std::round(value) || std::isinf(value)))) refuse(key, node);
  return value;
}

std::string as_text(const Key& key, const toml::node& node) {
  if (node.is_string() && !node.as_string()->get().empty()) return node.as_string()->get();
  if (!node.is_number()) refuse(key, node);
  return fmt::format("{}", as_number(key, node));
}

Deck::Value as_word_or_number(const Key& key, const toml::node& node) {
  if (node.as_string()->get() == key.choices[0]) return node.as_string()->get();
  try {
    return as_number(key, node);
  } catch (const InputError&) {
    refuse(key, node);
  }
}

/// One value stands for a list of one.
template <class Convert>
auto as_list(const Key& key, const toml::node& node, const Convert& convert) {
  std::vector<decltype(convert(key, node))> list;
  if (!node.is_array()) return decltype(list){convert(key, node)};
  for (const toml::node& item : *node.as_array()) list.push_back(convert(key, item));
  return list;
}

std::optional<toml::table> parse_toml_value(std::string_view words) {
  try {
    toml::table holder = toml::parse(fmt::format("value = {}", words));
    if (holder.size() == 1 && (!words.contains('#') || holder["value"].is_string())) return holder;
  } catch (const toml::parse_error&) {
    return std::nullopt;  // it is bare words
  }
  return std::nullopt;
}

/// "[a, f(b, c)]" gives "a" and "f(b, c)". A shell has often taken the quotes off the items.
toml::array bare_list(std::string_view words) {
  toml::array items;
  int depth = 0;
  for (std::size_t at = 1, start = 1; at < words.size(); ++at) {
    depth += (words[at] == '(' || words[at] == '[' ? 1 : 0) - (words[at] == ')' || words[at] == ']' ? 1 : 0);
    if (at + 1 < words.size() && (words[at] != ',' || depth != 0)) continue;
    std::string_view item = words.substr(start, at - start);
    item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
    const auto parsed = parse_toml_value(item);
    items.push_back(parsed ? (*parsed)["value"].value_or(std::string(item)) : std::string(item));
    start = at + 1;
  }
  return items;
}

}  // namespace

bool names_a_file(const fs::path& text) {
  const std::string ending = text.extension();
  const auto letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  const bool exponent = ending.size() > 2 && std::tolower(ending[1]) == 'e' && !letter(ending[2]);  // 1.e3
  return ending.size() > 2 && letter(ending[1]) && !exponent;
}

Deck::Value value_from_toml(const Key& key, const toml::node& node, const fs::path& folder) {
  switch (key.type) {
    case KeyType::boolean:
      if (!node.is_boolean()) refuse(key, node);
      return node.as_boolean()->get();
    case KeyType::integer:
      if (node.is_string() && !key.choices.empty()) return as_word_or_number(key, node);
      [[fallthrough]];
    case KeyType::number:
      // The number that this date stands for depends on the units of the density's time axis.
      if (const auto date = key.name == start_time_key ? find_date_text(key, node) : std::nullopt) {
        parse_key_date(*date);
        return *date;
      }
      return as_number(key, node);
    case KeyType::integers:
    case KeyType::numbers: return as_list(key, node, as_number);
    case KeyType::profiles:
      return as_list(key, node, [&](const Key& own, const toml::node& item) {
        const std::string text = as_text(own, item);
        return names_a_file(text) ? fs::absolute(folder / text).string() : text;
      });
    case KeyType::names:
    case KeyType::formulas: return as_list(key, node, as_text);
    default: break;
  }
  std::string text = as_text(key, node);
  if (key.type == KeyType::choice && !std::ranges::contains(key.choices, text)) refuse(key, node);
  if (key.type == KeyType::path || (key.type == KeyType::profile && names_a_file(text))) return folder / text;
  return text;
}

Deck::Value value_from_words(const Key& key, std::string_view words) {
  const bool is_name = key.type == KeyType::path || key.type == KeyType::text;
  const auto parsed = parse_toml_value(words);
  if (parsed && (!is_name || (*parsed)["value"].is_string()))
    return value_from_toml(key, *parsed->get("value"), {});
  if (!is_name && words.starts_with('[') && words.ends_with(']'))
    return value_from_toml(key, bare_list(words), {});
  return value_from_toml(key, toml::value(std::string(words)), {});
}

std::vector<Deck::Value> values_from_toml(const Key& key, const toml::node& node, const fs::path& folder) {
  if (!node.is_array()) throw InputError("must be a list of values, in [ ]");
  return as_list(key, node, [&](const Key& /*key*/, const toml::node& item) {
    return value_from_toml(key, item, folder);
  });
}

std::vector<Deck::Value> values_from_words(const Key& key, std::string_view words) {
  if (const auto parsed = parse_toml_value(words)) return values_from_toml(key, *parsed->get("value"), {});
  if (!words.starts_with('[') || !words.ends_with(']')) throw InputError("must be a list of values, in [ ]");
  return as_list(key, bare_list(words), [](const Key& own, const toml::node& item) {
    return value_from_words(own, item.value_or(""));
  });
}

std::string in_words(const Deck::Value& value) {
  const auto show = []<class T>(const T& held) -> std::string {
    if constexpr (std::is_same_v<T, fs::path>) {
      return held.string();
    } else if constexpr (std::is_same_v<T, std::vector<double>> ||
                         std::is_same_v<T, std::vector<std::string>>) {
      return fmt::format("[{}]", fmt::join(held, ", "));
    } else {
      return fmt::format("{}", held);
    }
  };
  return std::visit(show, value);
}

void insert_value(toml::table& table, const Key& key, const Deck::Value& value) {
  const std::string_view name = key.name.substr(key.name.find('.') + 1);
  const auto append = [&]<class T>(toml::array& items, const T& item) {
    if constexpr (std::is_same_v<T, fs::path>) {
      items.push_back(fs::absolute(item).string());
    } else if constexpr (std::is_same_v<T, double>) {
      const bool whole = key.type == KeyType::integer || key.type == KeyType::integers;
      whole ? items.push_back(std::llround(item)) : items.push_back(item);
    } else {
      items.push_back(item);
    }
  };
  std::visit(
      [&]<class T>(const T& held) {
        toml::array items;
        if constexpr (std::is_same_v<T, std::vector<double>> || std::is_same_v<T, std::vector<std::string>>) {
          for (const auto& item : held) append(items, item);
          table.insert(name, std::move(items));
        } else {
          append(items, held);
          table.insert(name, std::move(items[0]));
        }
      },
      value);
}

}  // namespace equipart
