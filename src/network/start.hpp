#pragma once

#include "equipart/network/general.hpp"

namespace equipart {

/// Collective. The parts of `given` that are not empty, and for the others a uniform resource that is scaled
/// to the budgets. If `must_be_feasible`, those are then moved to meet the constraints that hold at each
/// time, and InputError is thrown if a constraint is still missed.
Resources starting_state(const Comm& comm, const Network& network, const GeneralModel& model,
                         const Resources& given, double horizon, bool must_be_feasible);

}  // namespace equipart
