#pragma once

#include "equipart/learning/samples.hpp"
#include "learning/square.hpp"

namespace equipart::learning {

/// Collective. The sum of weight z z' over the rows of all ranks, for z = (features - centre, target -
/// centre, 1). Without weights, they are 1.
Square gram_of(const Samples& samples, std::span<const double> centre, std::span<const int> rows,
               std::span<const double> weights = {});

}  // namespace equipart::learning
