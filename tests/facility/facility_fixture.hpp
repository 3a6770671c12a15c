#pragma once

#include "equipart/facility/placement.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart::facility {

inline Plan finished(Placement&& placement) {
  while (placement.advance()) {
  }
  return placement.plan();
}

inline Plan plan_for(const Grid& grid, std::string_view formula, const Options& options) {
  return finished({grid, Surface(grid.geometry()), test::density(grid, formula), options});
}

/// All ranks give the same points, and the last holds them.
inline Plan plan_for(const Grid& grid, const Surface& surface, const Events& points, const Options& options) {
  const Demand demand = [&](const auto& visit) {
    if (grid.comm().rank() == grid.comm().size() - 1) visit(points);
  };
  return finished({grid, surface, demand, options});
}

inline Place place_in(const Events& points, std::size_t n) {
  Place place{};
  for (int axis = 0; axis < 3 && !points.places[axis].empty(); ++axis) place[axis] = points.places[axis][n];
  return place;
}

/// In clumps of very different sizes within the geometry, with weights over some decades.
inline Events clumps(const Geometry& box, int count, std::uint64_t seed) {
  Events points;
  Random random(seed);
  for (int n = 0; n < count; ++n) {
    Random clump(seed, 1 + random.below(12));
    const double spread = std::pow(10, -2.5 * clump.uniform());
    for (int axis = 0; axis < box.dimension; ++axis) {
      const double share = std::lerp(clump.uniform(), random.uniform(), spread);
      points.places[axis].push_back(std::lerp(box.lower[axis], box.upper[axis], share));
    }
    points.weights.push_back(std::exp(2 * random.normal()));
  }
  return points;
}

inline std::vector<double> flattened(const std::vector<Place>& places) {
  std::vector<double> numbers;
  for (const Place& place : places) numbers.append_range(place);
  return numbers;
}

}  // namespace equipart::facility
