#pragma once

#include <span>

#include "equipart/model/model.hpp"

namespace equipart {

/// Collective. Throws InputError if it can prove that no S between the bounds meets the constraints. It tries
/// each constraint alone, and then their sum weighted by `multipliers`: a search that cannot meet the budgets
/// runs off along the combination that shows why. `scale` is a typical size of S.
void refuse_if_infeasible(const Field& density, const Model& model, std::span<const double> multipliers,
                          double scale);

/// Collective. Throws InputError if a budget is the very least or most that its integral can be.
void refuse_if_no_room(const Field& density, const Model& model, double scale);

}  // namespace equipart
