#pragma once

#include "equipart/model/model.hpp"
#include "numerics/feature_scan.hpp"

namespace equipart {

/// Collective. From the least lower bound on S to the greatest upper bound, with 1e100 for infinity.
Interval get_resource_range(const Model& model);

/// The loss, and then each integrand.
std::vector<Formula> list_model_terms(const Model& model);

/// Collective. Sorted values of S between the bounds: a geometric series of 24 octaves around `scale` and its
/// negative, an even series, both sides of each switch of `terms`, and several values in each of their narrow
/// peaks.
std::vector<double> list_probes(const Measure& measure, const Model& model, const std::vector<Formula>& terms,
                                double scale, int per_octave);

/// Collective. The values of S, ascending, at which a term of the model has a jump or a kink.
std::vector<FeatureScan::Switch> list_switches(const Measure& measure, const Model& model, double scale);

}  // namespace equipart
