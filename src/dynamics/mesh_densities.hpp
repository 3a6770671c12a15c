#pragma once

#include "dynamics/setting.hpp"
#include "dynamics/time_mesh.hpp"

namespace equipart {

/// The density at each time of a mesh, for a quadrature of p L over time.
struct MeshDensities {
  std::vector<Field> fields;
  /// For each step: into how many it must be cut to follow the oscillations of p inside it.
  std::vector<double> subdivision_counts;
};

/// Collective. Where a step contains switches, series entries or narrow peaks of p, it integrates p over the
/// step with the weights of the step's ends, so that no mesh misses them. Elsewhere it samples p at the
/// times. `copy` takes the sites that are needed from a field. `sensitivity` is the acceleration of S / scale
/// for a relative change of 1 in p.
MeshDensities integrate_densities(Setting& setting, const TimeMesh& mesh,
                                  const std::function<Field(const Field&)>& copy, double sensitivity = 0);

}  // namespace equipart
