#pragma once

#include "equipart/model/model.hpp"

namespace equipart {

/// A density and a model on fewer sites, with the same total weight.
struct SmallProblem {
  Field density;
  Model model;
};

/// Collective. One site in every `stride` of each rank, from places that do not line up with a grid's rows.
SmallProblem thinned(const Field& density, const Model& model, std::size_t stride);

/// Collective. The fewest sites on which the constraints and bounds, though not the loss, act as on all of
/// them: one for each rank where they are the same everywhere, and otherwise nothing.
std::optional<SmallProblem> collapsed(const Field& density, const Model& model);

}  // namespace equipart
