#pragma once

#include "equipart/model/model.hpp"

namespace equipart {

/// Collective. The number c for which S = c, clipped to the bounds, spends the budget of the first equality,
/// or failing that of the first constraint that allows one. 1 if there is none.
double uniform_level(const Field& density, const Model& model);

/// S = level, clipped to the bounds.
Field clipped_level(const Field& density, const Model& model, double level);

/// The sizes of things at a state, from which a search can start.
struct Scales {
  double slope = 0;                   ///< the mean of |p L'|
  std::vector<double> multipliers{};  ///< at which each constraint would balance an equal share of that
  bool has_underflow = false;         ///< whether |p L'| is 0, or too near underflow for a search
};

/// Collective.
Scales scales_at(const Field& density, const Model& model, const Field& resource);

}  // namespace equipart
