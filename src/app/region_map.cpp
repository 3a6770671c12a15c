#include "app/region_map.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "equipart/cartogram/cartogram.hpp"
#include "equipart/io/projection.hpp"

namespace equipart {
namespace {

void require_polygons(const Layer& layer) {
  for (std::size_t index = 0; index < layer.features.size(); ++index) {
    const Shape& shape = layer.features[index].shape;
    if (shape.kind != Shape::Kind::polygons)
      throw InputError("{} is a {}, but a cartogram needs polygons", layer.describe(index),
                       shape.kind == Shape::Kind::points ? "point" : "line");
    if (shape.parts.empty()) throw InputError("{} has no geometry", layer.describe(index));
  }
  if (layer.features.empty()) throw InputError("it has no features");
}

/// Spikes, and seams such as the antimeridian's, can be taken out without a guess at what was meant.
bool mend(Shape& shape, const Shape& as_given) {
  constexpr double negligible = 1e-6;
  const std::string flaw = flaw_in(shape);
  if (flaw.empty()) return false;
  Shape sound = mended(shape);
  if (!(std::abs(area(sound) - area(shape)) < negligible * area(sound))) {
    const std::string first_flaw = flaw_in(as_given);
    throw InputError("it is not a valid polygon: {}. Mend it, as with ogr2ogr -makevalid",
                     first_flaw.empty() ? flaw + " once projected" : first_flaw);
  }
  shape = std::move(sound);
  return true;
}

void to_plane(const Run& run, RegionMap& map) {
  const Layer as_given = map.layer;
  if (drop_false_lon_lat(map.layer)) {
    map.projection = "none: the coordinates cannot be longitude and latitude, so they are taken as a plane";
    run.notice("the map's coordinates cannot be longitude and latitude, so they are taken as a plane");
  } else {
    map.projection =
        is_lon_lat(map.layer.crs) ? project_to_equal_area(map.layer) : "none: the map is in a plane";
  }
  for (const Region& region : map.join.regions) {
    for (const std::size_t index : region.features) {
      Shape& shape = map.layer.features[index].shape;
      if (concerning(fmt::format("feature {} ({})", index + 1, region.key),
                     [&] { return mend(shape, as_given.features[index].shape); }))
        map.mended.push_back(region.key);
      orient(shape);
    }
  }
}

}  // namespace

std::vector<Shape> RegionMap::shapes() const {
  std::vector<Shape> all;
  for (const Region& region : join.regions) {
    Shape& shape = all.emplace_back();
    for (const std::size_t index : region.features)
      shape.parts.append_range(layer.features[index].shape.parts);
  }
  return all;
}

Layer RegionMap::with(std::vector<Shape> shapes) const {
  Layer changed = layer;
  for (std::size_t n = 0; n < shapes.size(); ++n) {
    auto next = shapes[n].parts.begin();
    for (const std::size_t index : join.regions[n].features) {
      for (std::vector<Path>& part : changed.features[index].shape.parts) part = std::move(*next++);
    }
  }
  return changed;
}

RegionMap read_region_map(const Run& run) {
  const Deck& deck = run.deck();
  if (const auto tolerance = deck.get<double>("cartogram.tolerance"); !(tolerance > 0 && tolerance < 1))
    throw InputError("{} must lie between 0 and 1", deck.describe("cartogram.tolerance"));
  RegionMap map;
  run.comm().on_root([&] {
    const auto path = deck.get<std::filesystem::path>("cartogram.map");
    map.layer = read_layer(path, deck.find<std::string>("cartogram.layer"));
    concerning(path.string(), [&] { require_polygons(map.layer); });
    map.join = join_values(deck, map.layer);
    concerning(path.string(), [&] { to_plane(run, map); });
    std::vector<double> areas;
    std::vector<std::optional<double>> values;
    for (const Region& region : map.join.regions) {
      areas.push_back(area_of(region, map.layer));
      values.push_back(region.value);
    }
    map.targets = target_areas(areas, values);
  });
  return map;
}

}  // namespace equipart
