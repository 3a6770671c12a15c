#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace equipart {

enum class KeyType {
  boolean,
  integer,
  number,
  text,
  choice,
  path,
  formula,
  profile,  ///< a number, a formula or a raster
  integers,
  numbers,
  formulas,
  names,
  profiles,  ///< each file among them is held as its absolute path
};

/// The one declaration of a deck key. Checks, defaults, help and the reference page all come from it.
struct Key {
  std::string_view name;
  KeyType type;
  std::string_view help;
  std::string_view fallback{};  ///< the default, as typed on a command line
  std::string_view unit{};
  std::vector<std::string_view> choices{};  ///< for an integer, a word that may stand in its place
  std::string_view dataset{};               ///< for a raster: the one of a result that it reads
  std::string_view rival{};                 ///< a key that cannot be given with it

  std::string_view section() const { return name.substr(0, name.find('.')); }
  bool holds_formulas() const {
    return type == KeyType::formula || type == KeyType::formulas || type == KeyType::profile;
  }
  /// "a list of numbers"
  std::string expectation() const;
};

std::span<const Key> all_keys();

/// Throws InputError, naming the nearest key.
const Key& find_key(std::string_view name);

/// The candidate that takes the fewest edits to become `word`.
std::string_view nearest_word(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace equipart
