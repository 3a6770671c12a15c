#pragma once

#include "app/deck.hpp"
#include "equipart/io/layer.hpp"

namespace equipart {

/// The features that share a key, and their value.
struct Region {
  std::string key;
  std::vector<std::size_t> features{};
  std::optional<double> value{};
};

/// In a layer with the same features.
double area_of(const Region& region, const Layer& layer);

struct Join {
  std::string key, column;  ///< the property and the column that were used
  std::vector<Region> regions{};
  std::vector<std::string> unmatched_rows{};
};

/// On one rank. Gives the layer's features their values, from cartogram.values or from a property. Throws
/// InputError, naming each row or feature at fault.
Join join_values(const Deck& deck, const Layer& layer);

}  // namespace equipart
