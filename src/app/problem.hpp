#pragma once

#include "app/deck.hpp"
#include "equipart/io/raster.hpp"
#include "equipart/model/model.hpp"

namespace equipart {

// These throw InputError, naming the key. Those that take a grid are collective.

/// A formula in the coordinates.
Formula read_formula(const Deck& deck, std::string_view key, int dimension);
/// How every text matrix is read.
RasterOptions matrix_options(const Deck& deck);

bool has_model(const Deck& deck);
/// The loss and the constraints, without the bounds.
Model read_model_formulas(const Deck& deck, int dimension);
Model read_model(const Deck& deck, const Grid& grid);

/// A key that is a number, a formula or a raster. A raster's NoData gives `absent`; without one it is
/// refused.
Coefficient read_profile(const Deck& deck, std::string_view key, const Grid& grid,
                         std::optional<double> absent = {});
/// The same as a field.
Field read_field(const Deck& deck, std::string_view key, const Grid& grid, std::optional<double> absent = {});

}  // namespace equipart
