#pragma once

#include "equipart/numerics/random.hpp"
#include "facility/curve.hpp"

namespace equipart::facility {

/// Collective. Cuts space into `count` boxes of equal worth, and gives the centroid of each. There must be
/// at least as many points.
[[nodiscard]] std::vector<Place> seeds_by_worth(const Comm& comm, const Columns& points,
                                                std::span<const double> worths, std::int64_t count,
                                                Random random);

}  // namespace equipart::facility
