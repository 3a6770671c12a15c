#pragma once

#include "equipart/space/measure.hpp"
#include "numerics/feature_scan.hpp"

namespace equipart {

/// Collective. The range of each coordinate of the sites that `formulas` use: the distinct values if there
/// are few, and otherwise equal pieces.
ParameterDomain make_site_domain(const Measure& measure, const std::vector<Formula>& formulas);

/// Collective. Runs scan_features on rank 0 and broadcasts the result, so that all ranks agree to the bit.
FeatureScan scan_features(const Comm& comm, const std::vector<Formula>& formulas, const std::string& variable,
                          const ParameterDomain& domain, const FeatureScanOptions& options);

}  // namespace equipart
