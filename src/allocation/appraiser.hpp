#pragma once

#include "allocation/power_law.hpp"
#include "equipart/allocation/appraisal.hpp"

namespace equipart {

/// Collective. As the public appraise, but faster if the model has been recognised as `law`. It allows
/// for the underflow of p and S, in a second pass, only if the residual is `max_residual` or more.
Appraisal appraise(const Field& density, const Model& model, const std::optional<PowerLaw>& law,
                   const Field& resource, std::span<const double> multipliers, double max_residual = 1);

}  // namespace equipart
