#include "app/cartogram_results.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "equipart/io/table.hpp"

namespace equipart {
namespace {

/// A region's error is its share of the area over its share of the values, less 1, among those with positive
/// values.
struct Accuracy {
  std::string table = "region,value,rule,area_before,area,target,error\n";
  double largest_error = 0, mean_error = 0;
  std::string worst;
  std::int64_t past_tolerance = 0;
  std::vector<std::string> zero, missing, invalid;
};

Accuracy accuracy_of(const RegionMap& map, const Layer& cartogram, double tolerance) {
  const std::vector<Region>& regions = map.join.regions;
  double area = 0, target = 0;  // targets are in proportion to the values
  for (std::size_t n = 0; n < regions.size(); ++n) {
    if (regions[n].value > 0.0) area += area_of(regions[n], cartogram), target += map.targets[n];
  }
  Accuracy found;
  for (std::size_t n = 0; n < regions.size(); ++n) {
    const Region& region = regions[n];
    const bool counts = region.value > 0.0;
    const double own = area_of(region, cartogram), error = own / area / (map.targets[n] / target) - 1;
    found.table += fmt::format(
        "{},{},{},{},{},{},{}\n", csv_cell(region.key), region.value ? fmt::format("{}", *region.value) : "",
        counts ? "proportional" : (region.value ? "zero" : "missing"), area_of(region, map.layer), own,
        map.targets[n], counts ? fmt::format("{}", error) : "");
    if (std::ranges::any_of(region.features, [&](std::size_t index) {
          return !flaw_in(cartogram.features[index].shape).empty();
        }))
      found.invalid.push_back(region.key);
    if (!counts) {
      (region.value ? found.zero : found.missing).push_back(region.key);
      continue;
    }
    found.mean_error += std::abs(error) * map.targets[n] / target;
    found.past_tolerance += std::abs(error) <= tolerance ? 0 : 1;
    if (!(std::abs(error) < found.largest_error))
      found.largest_error = std::abs(error), found.worst = region.key;
  }
  return found;
}

void add_picture(Results& results, const RegionMap& map, const Layer& cartogram) {
  std::vector<Drawing> drawings{{"Before"}, {"Area in proportion to " + map.join.column}};
  Interval range{0.5, 2};
  for (std::size_t n = 0; n < map.targets.size(); ++n) {
    const Region& region = map.join.regions[n];
    const double growth = region.value ? map.targets[n] / area_of(region, map.layer) : NAN;
    range = {std::min(range.low, growth), std::max(range.high, growth)};
    for (const std::size_t index : region.features) {
      drawings[0].shapes.emplace_back(&map.layer.features[index].shape, growth);
      drawings[1].shapes.emplace_back(&cartogram.features[index].shape, growth);
    }
  }
  Extent extent = map.layer.extent();
  for (const Feature& feature : cartogram.features) extent.add(feature.shape);
  results.draw("cartogram", [&](const std::filesystem::path& path) {
    plot_drawings(path, drawings, extent, {{std::max(range.low, 0.01), std::min(range.high, 100.0)}, true},
                  "density over the mean");
  });
}

}  // namespace

SolveReport add_cartogram(Run& run, Results& results, const RegionMap& map, const Layer& cartogram) {
  const auto tolerance = run.deck().get<double>("cartogram.tolerance");
  const Accuracy accuracy = accuracy_of(map, cartogram, tolerance);
  results.write_text("cartogram.geojson", as_geojson(cartogram));
  results.write_text("original.geojson", as_geojson(map.layer));
  results.write_text("regions.csv", accuracy.table);
  if (results.wants_plots()) add_picture(results, map, cartogram);

  Summary& summary = results.summary();
  summary.add("regions", std::ssize(map.join.regions));
  summary.add("key", map.join.key);
  summary.add("column", map.join.column);
  summary.add("projection", map.projection);
  summary.add("max_error", accuracy.largest_error);
  summary.add("worst_region", accuracy.worst);
  summary.add("mean_error", accuracy.mean_error);
  const auto list = [&](const char* figure, const std::vector<std::string>& names, const char* what) {
    summary.add(figure, names);
    if (!names.empty()) run.notice(fmt::format("{}: {}", what, fmt::join(names, ", ")));
  };
  list("zero_regions", accuracy.zero, "regions with the value 0 are shrunk to specks");
  list("missing_regions", accuracy.missing, "regions without a value keep their area");
  list("unmatched_rows", map.join.unmatched_rows, "rows that match no region are left out");
  list("mended_regions", map.mended, "flaws without area, such as spikes, were mended in");

  std::string shortfall;
  if (!accuracy.invalid.empty())
    shortfall =
        fmt::format("rounding has left polygons that are not valid: {}", fmt::join(accuracy.invalid, ", "));
  if (accuracy.past_tolerance > 0) {
    shortfall =
        fmt::format("{} region(s) miss the tolerance of {:g}; the worst is {}, with an error of {:.3g}",
                    accuracy.past_tolerance, tolerance, accuracy.worst, accuracy.largest_error);
  }
  return {.shortfall = run.comm().first_text(shortfall)};
}

}  // namespace equipart
