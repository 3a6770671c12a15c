#include "app/regions.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "equipart/io/table.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

/// Spreadsheets drop the zeros at the front of a code such as 01001.
std::string comparable(std::string_view key) {
  key = stripped(key);
  if (key.find_first_not_of("0123456789") == std::string_view::npos && !key.empty())
    key.remove_prefix(std::min(key.find_first_not_of('0'), key.size() - 1));
  return std::string(key);
}

std::optional<std::size_t> find_field(const Layer& layer, std::string_view name) {
  auto found = std::ranges::find(layer.fields, name);
  if (found == layer.fields.end())
    found =
        std::ranges::find_if(layer.fields, [&](const std::string& own) { return same_letters(own, name); });
  return found != layer.fields.end() ? std::optional<std::size_t>(found - layer.fields.begin())
                                     : std::nullopt;
}

std::size_t field_named_by(const Deck& deck, std::string_view key, const Layer& layer) {
  const auto name = deck.get<std::string>(key);
  if (const auto found = find_field(layer, name)) return *found;
  throw InputError("{}: the map has no property {}; it has {}", deck.describe(key), name,
                   fmt::join(layer.fields, ", "));
}

void require_value(std::optional<double> value, const std::string& place) {
  if (value && !(*value >= 0 && std::isfinite(*value)))
    throw InputError("{} has the value {}, which no area can show", place, *value);
}

Join from_property(const Deck& deck, const Layer& layer) {
  if (!deck.gives("cartogram.column"))
    throw InputError(
        "no values are given; set cartogram.values to a table, or cartogram.column to one of the map's "
        "properties: {}",
        fmt::join(layer.fields, ", "));
  const std::size_t field = field_named_by(deck, "cartogram.column", layer);
  const bool has_key = deck.gives("cartogram.key");
  const std::size_t key = has_key ? field_named_by(deck, "cartogram.key", layer) : 0;
  NumberStyle style;
  for (const Feature& feature : layer.features) style.learn(feature.properties[field].text);
  Join join{has_key ? layer.fields[key] : "", layer.fields[field]};
  for (std::size_t index = 0; index < layer.features.size(); ++index) {
    const auto& properties = layer.features[index].properties;
    Region& region =
        join.regions.emplace_back(Region{has_key ? properties[key].text : layer.describe(index), {index}});
    const std::string_view text = stripped(properties[field].text);
    if (!text.empty() && !marks_no_value(text))
      region.value = concerning(layer.describe(index), [&] { return style.read(text); });
    require_value(region.value, layer.describe(index));
  }
  return join;
}

struct KeyPair {
  std::size_t field, column;
};

/// The property and the column that match the most keys. Those of one name come first, and then the earliest.
KeyPair find_keys(const Deck& deck, const fs::path& path, const Layer& layer) {
  TableReader table(path);
  const auto given = deck.find<std::string>("cartogram.key");
  const auto given_field = given ? find_field(layer, *given) : std::nullopt,
             given_column = given ? table.find(*given) : std::nullopt;
  if (given && !given_field && !given_column) field_named_by(deck, "cartogram.key", layer);
  std::vector<std::unordered_set<std::string>> in_table(table.columns().size());
  while (table.next()) {
    for (std::size_t column = 0; column < in_table.size(); ++column)
      in_table[column].insert(comparable(table.text(column)));
  }

  std::optional<KeyPair> best;
  std::pair<bool, std::size_t> best_score{false, 0};
  for (std::size_t field = 0; field < layer.fields.size(); ++field) {
    std::unordered_set<std::string> in_map;
    for (const Feature& feature : layer.features) in_map.insert(comparable(feature.properties[field].text));
    in_map.erase("");
    for (std::size_t column = 0; column < in_table.size(); ++column) {
      const bool is_value =
          same_letters(table.columns()[column], deck.find<std::string>("cartogram.column").value_or("\n"));
      if (is_value || given_field.value_or(field) != field || given_column.value_or(column) != column)
        continue;
      const std::size_t matches = std::ranges::count_if(
          in_map, [&](const std::string& key) { return in_table[column].contains(key); });
      const bool named_alike = same_letters(layer.fields[field], table.columns()[column]);
      // Small whole numbers match by chance, so without a name to go by a column of numbers must match in
      // full.
      const bool is_likely = named_alike || given ||
                             (table.holds_numbers(column)
                                  ? matches == layer.features.size() && in_table.size() > 1 && column == 0
                                  : 2 * matches > in_map.size());
      const std::pair score{named_alike && 2 * matches > in_table[column].size(), matches};
      if (matches > 0 && is_likely &&
          (score > best_score || (score == best_score && best && column < best->column)))
        best = {field, column}, best_score = score;
    }
  }
  if (best) return *best;
  throw InputError(
      "{} has no column whose values match a property of the map. Its columns are {}, and the properties are "
      "{}",
      path.string(), fmt::join(table.columns(), ", "), fmt::join(layer.fields, ", "));
}

std::size_t value_column(const Deck& deck, const TableReader& table, std::size_t key) {
  if (const auto name = deck.find<std::string>("cartogram.column")) return table.column(*name);
  std::vector<std::string> numeric;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (column != key && table.holds_numbers(column)) numeric.push_back(table.columns()[column]);
  }
  if (numeric.size() == 1) return table.column(numeric[0]);
  throw InputError("cartogram.column must name the column of values, since the table has {} of numbers: {}",
                   numeric.empty() ? "none" : "several",
                   fmt::join(numeric.empty() ? table.columns() : numeric, ", "));
}

/// A row and a region that are both left over are most likely one name, spelled in two ways.
void refuse_misspellings(const fs::path& path, const Join& join, const std::vector<long>& lines) {
  std::vector<std::string> without_row;
  for (std::size_t n = 0; n < lines.size(); ++n) {
    if (lines[n] == 0 && !join.regions[n].features.empty()) without_row.push_back(join.regions[n].key);
  }
  if (without_row.empty() || join.unmatched_rows.empty()) return;
  throw InputError(
      "{}: no {} of the map is {}; and no row is for {}. Spell them alike, in UTF-8, or give a region that "
      "has no value a row with an empty cell",
      path.string(), join.key, fmt::join(join.unmatched_rows, ", "), fmt::join(without_row, ", "));
}

Join from_table(const Deck& deck, const fs::path& path, const Layer& layer) {
  const auto [field, key] = find_keys(deck, path, layer);
  TableReader table(path);
  const std::size_t column = value_column(deck, table, key);
  Join join{layer.fields[field], table.columns()[column]};
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t index = 0; index < layer.features.size(); ++index) {
    const std::string& own = layer.features[index].properties[field].text;
    const std::string name = comparable(own).empty() ? layer.describe(index) : own;
    const auto [place, is_new] = places.try_emplace(comparable(name), join.regions.size());
    if (is_new) join.regions.push_back({name});
    join.regions[place->second].features.push_back(index);
  }

  std::vector<long> lines(join.regions.size());
  std::vector<std::string> repeats;
  while (table.next()) {
    const auto place = places.find(comparable(table.text(key)));
    if (place == places.end()) {
      join.unmatched_rows.push_back(fmt::format("{} (line {})", table.text(key), table.line()));
    } else if (const long earlier = std::exchange(lines[place->second], table.line())) {
      repeats.push_back(fmt::format("{} (lines {} and {})", table.text(key), earlier, table.line()));
    } else {
      require_value(join.regions[place->second].value = table.number(column),
                    table.place() + ": " + table.text(key));
    }
  }
  if (!repeats.empty())
    throw InputError("{} has more than one row for {}", path.string(), fmt::join(repeats, ", "));
  refuse_misspellings(path, join, lines);
  return join;
}

}  // namespace

double area_of(const Region& region, const Layer& layer) {
  double sum = 0;
  for (const std::size_t index : region.features) sum += area(layer.features[index].shape);
  return sum;
}

Join join_values(const Deck& deck, const Layer& layer) {
  const auto table = deck.find<fs::path>("cartogram.values");
  return table ? from_table(deck, *table, layer) : from_property(deck, layer);
}

}  // namespace equipart
