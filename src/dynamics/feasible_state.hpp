#pragma once

#include "dynamics/setting.hpp"

namespace equipart {

/// Collective. Moves `resource` to the nearest state that meets the bounds, and the budgets unless the
/// multipliers are fixed. False if none is found.
bool restore_feasibility(const Setting& setting, Field& resource);

/// Collective. A uniform S that meets the constraints, or else a state near one that does.
/// Throws InputError if there is none.
Field default_start(const Field& density, const Model& model);

/// Collective. Throws InputError, with the figure, unless `start` is finite and meets the bounds and budgets.
void require_feasible(const Field& density, const Model& model, const Field& start);

}  // namespace equipart
