#pragma once

#include "equipart/network/special_models.hpp"

namespace equipart {

// These throw InputError.

/// That there are limits for so many sites, and in order.
void require_limits(const Limits& limits, int sites, std::string_view site_name);
/// That they are not negative either, and leave room for the budget.
void require_budget(double budget, const Limits& limits, int sites, std::string_view site_name);
void require_model(const NodeModel& model);

}  // namespace equipart
