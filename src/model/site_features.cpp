#include "model/site_features.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "runtime/share.hpp"

namespace equipart {
namespace {

constexpr std::size_t max_piece_count = 64, max_point_count = 256;

/// Collective. The distinct values of a coordinate, ascending. If there are more than max_piece_count, it
/// returns more than that many of them, with the least and the greatest.
std::vector<double> collect_coordinates(const Measure& measure, int axis) {
  std::set<double> values;
  double low = INFINITY, high = -INFINITY;
  Batch scratch;
  for_each_batch(measure.size(), [&](std::size_t first, int count) {
    const auto coordinates = measure.coordinates(axis, first, count, scratch);
    for (const double value : std::span(coordinates.values, coordinates.all_equal ? 1 : count)) {
      low = std::min(low, value);
      high = std::max(high, value);
      if (values.size() <= max_piece_count) values.insert(value);
    }
  });
  if (low <= high) values.insert({low, high});
  values.insert_range(everywhere(measure.comm(), std::vector(values.begin(), values.end())));
  return {values.begin(), values.end()};
}

}  // namespace

ParameterDomain make_site_domain(const Measure& measure, const std::vector<Formula>& formulas) {
  ParameterDomain domain;
  std::vector<std::vector<double>> coordinates;
  std::size_t point_count = 1;
  for (int axis = 0; axis < measure.dimension(); ++axis) {
    const std::string name = axis_names()[axis];
    if (std::ranges::none_of(formulas, [&](const Formula& formula) { return formula.uses(name); })) continue;
    domain.names.push_back(name);
    const std::size_t count = coordinates.emplace_back(collect_coordinates(measure, axis)).size();
    point_count *= count > max_piece_count ? max_point_count + 1 : count;
  }
  for (const std::vector<double>& values : coordinates) {
    std::vector<Enclosure>& pieces = domain.pieces.emplace_back();
    const double piece_count = std::round(std::pow(max_piece_count, 1.0 / coordinates.size()));
    if (point_count <= max_point_count || values.size() <= piece_count) {
      for (const double value : values) pieces.push_back({value, value});
      continue;
    }
    for (int n = 0; n < piece_count; ++n) {
      pieces.push_back({std::lerp(values.front(), values.back(), n / piece_count),
                        std::lerp(values.front(), values.back(), (n + 1) / piece_count)});
    }
  }
  return domain;
}

FeatureScan scan_features(const Comm& comm, const std::vector<Formula>& formulas, const std::string& variable,
                          const ParameterDomain& domain, const FeatureScanOptions& options) {
  FeatureScan scan;
  comm.on_root([&] { scan = scan_features(formulas, variable, domain, options); });
  comm.broadcast(scan.switches);
  comm.broadcast(scan.mesh);
  scan.is_complete = !comm.any(!scan.is_complete);
  return scan;
}

}  // namespace equipart
