#pragma once

#include "dynamics/setting.hpp"

namespace equipart {

/// Collective. Names the place at which a step most likely fails: where S is about to leave the domain of the
/// model, or else where it changes fastest. `heading` has the sign of dS/dt, and grows with it.
std::string locate_trouble(const Setting& setting, const Field& resource, const Field& heading);

}  // namespace equipart
