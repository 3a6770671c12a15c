#include "allocation/probes.hpp"

#include <cmath>

#include "equipart/numerics/calculus.hpp"
#include "model/site_features.hpp"

namespace equipart {
namespace {

constexpr double remote_resource = 1e100;

/// Scans outwards from 0 in the direction `sign`, so that the limit on the count cuts off the remote
/// features. The result is in terms of sign S.
FeatureScan scan_resource(const Measure& measure, std::vector<Formula> terms, Interval range, double scale,
                          double sign) {
  const FeatureScanOptions options{.low = std::max(sign > 0 ? range.low : -range.high, 0.0),
                                   .high = std::min(sign > 0 ? range.high : -range.low, 1e9 * scale),
                                   .scale = scale,
                                   .max_count = 128};
  if (!(options.low < options.high)) return {};
  for (Formula& term : terms) term = substitute(term, resource_name, sign * Formula::variable(resource_name));
  return scan_features(measure.comm(), terms, resource_name, make_site_domain(measure, terms), options);
}

void add_feature_probes(const FeatureScan& scan, double scale, double sign, std::vector<double>& probes) {
  for (const auto [before, after] : scan.switches) probes.insert(probes.end(), {sign * before, sign * after});
  for (std::size_t n = 1; n < scan.mesh.size(); ++n) {
    const double low = scan.mesh[n - 1], high = scan.mesh[n];
    // The geometric series resolves it.
    if (high > 1.5 * low && high > 1e-3 * scale) continue;
    for (int k = 0; k <= 3; ++k) probes.push_back(sign * std::fma(k / 3.0, high - low, low));
  }
}

}  // namespace

Interval get_resource_range(const Model& model) {
  return {std::max(model.lower.extremes().low, -remote_resource),
          std::min(model.upper.extremes().high, remote_resource)};
}

std::vector<Formula> list_model_terms(const Model& model) {
  std::vector<Formula> terms{model.loss};
  for (const Constraint& constraint : model.constraints) terms.push_back(constraint.integrand);
  return terms;
}

std::vector<double> list_probes(const Measure& measure, const Model& model, const std::vector<Formula>& terms,
                                double scale, int per_octave) {
  constexpr int octaves = 12;
  const Interval range = get_resource_range(model);
  std::vector<double> probes{range.low, range.high, 0};
  for (const double sign : {1, -1}) {
    for (int k = -octaves * per_octave; k <= octaves * per_octave; ++k)
      probes.push_back(sign * scale * std::exp2(static_cast<double>(k) / per_octave));
    add_feature_probes(scan_resource(measure, terms, range, scale, sign), scale, sign, probes);
  }
  for (int k = 1; k < 8 * per_octave && range.high - range.low < remote_resource; ++k)
    probes.push_back(std::lerp(range.low, range.high, k / (8.0 * per_octave)));
  std::erase_if(probes, [&](double s) { return s < range.low || s > range.high; });
  std::ranges::sort(probes);
  probes.erase(std::ranges::unique(probes).begin(), probes.end());
  return probes;
}

std::vector<FeatureScan::Switch> list_switches(const Measure& measure, const Model& model, double scale) {
  std::vector<FeatureScan::Switch> switches;
  for (const double sign : {1, -1}) {
    for (const auto [before, after] :
         scan_resource(measure, list_model_terms(model), get_resource_range(model), scale, sign).switches) {
      // One at 0 is a pole as a rule, and at a bound.
      if (before > 0)
        switches.push_back({std::min(sign * before, sign * after), std::max(sign * before, sign * after)});
    }
  }
  std::ranges::sort(switches, {}, &FeatureScan::Switch::before);
  return switches;
}

}  // namespace equipart
