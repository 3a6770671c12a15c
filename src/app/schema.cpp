#include "app/schema.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "app/keys/keys.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const unsigned char letter : a.substr(0, 100)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t swap = diagonal + (std::tolower(letter) == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({swap, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::span<const Key> all_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all;
    for (const auto declare : {problem_keys, map_keys, evolve_keys, forest_keys, network_keys, place_keys,
                               fit_keys, estimate_keys, bayes_keys, assessment_keys, run_keys})
      all.append_range(declare());
    return all;
  }();
  return keys;
}

std::string Key::expectation() const {
  switch (type) {
    case KeyType::boolean: return "true or false";
    case KeyType::integer:
      return choices.empty() ? "a whole number" : fmt::format("a whole number or \"{}\"", choices[0]);
    case KeyType::number: return "a number";
    case KeyType::text: return "a name";
    case KeyType::choice: return fmt::format("\"{}\"", fmt::join(choices, "\" or \""));
    case KeyType::path: return "a path";
    case KeyType::formula: return "a formula";
    case KeyType::profile: return "a number, a formula or a raster";
    case KeyType::integers: return "a list of whole numbers";
    case KeyType::numbers: return "a list of numbers";
    case KeyType::profiles: return "a list of formulas or rasters";
    case KeyType::names: return "a list of names";
    case KeyType::formulas: return "a list of formulas";
  }
  return {};
}

std::string_view nearest_word(std::string_view word, const std::vector<std::string_view>& candidates) {
  return std::ranges::min(candidates, {},
                          [&](std::string_view candidate) { return edit_distance(word, candidate); });
}

const Key& find_key(std::string_view name) {
  const auto last_part = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  std::vector<std::string_view> names, namesakes;
  for (const Key& key : all_keys()) {
    if (key.name == name) return key;
    names.push_back(key.name);
    if (last_part(key.name) == last_part(name)) namesakes.push_back(key.name);
  }
  if (namesakes.empty()) namesakes = {nearest_word(name, names)};
  throw InputError("unknown key {:.100}; the nearest is {}", name, fmt::join(namesakes, " or "));
}

}  // namespace equipart
