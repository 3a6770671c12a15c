#pragma once

#include <toml++/toml.h>

#include "app/deck.hpp"

namespace equipart {

/// Text that ends like a file's name cannot be a formula, as no name in a formula holds a dot.
bool names_a_file(const std::filesystem::path& text);

/// A TOML value as its key's type. Paths are taken from `folder`. Throws InputError.
Deck::Value value_from_toml(const Key& key, const toml::node& node, const std::filesystem::path& folder);

/// A value as typed on a command line: TOML, or else a bare word, path or formula, or a list of those.
Deck::Value value_from_words(const Key& key, std::string_view words);

/// A list of values for a sweep, in either way.
std::vector<Deck::Value> values_from_toml(const Key& key, const toml::node& node,
                                          const std::filesystem::path& folder);
std::vector<Deck::Value> values_from_words(const Key& key, std::string_view words);

/// As it would be typed on a command line.
std::string in_words(const Deck::Value& value);

void insert_value(toml::table& table, const Key& key, const Deck::Value& value);

}  // namespace equipart
