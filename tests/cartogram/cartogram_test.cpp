#include "equipart/cartogram/cartogram.hpp"

#include <cmath>

#include "equipart/io/projection.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

Path rectangle(double left, double bottom, double right, double top) {
  return {{left, bottom}, {right, bottom}, {right, top}, {left, top}, {left, bottom}};
}

/// Squares that run either way. The first has a hole, which another region fills; the last has an island.
std::vector<Shape> patchwork(int side) {
  std::vector<Shape> regions;
  for (int j = 0; j < side; ++j) {
    for (int i = 0; i < side; ++i)
      regions.push_back(
          {.parts = {{i % 2 == 0 ? rectangle(i, j, i + 1, j + 1) : rectangle(i + 1, j, i, j + 1)}}});
  }
  regions.back().parts.push_back({rectangle(side + 1, 0, side + 1.3, 0.2)});
  regions.front().parts[0].push_back(rectangle(0.4, 0.4, 0.41, 0.41));
  regions.push_back({.parts = {{rectangle(0.4, 0.4, 0.41, 0.41)}}});
  return regions;
}

// GEOS is the independent judge: regions that neither overlap nor part have a union of their total area, in
// two pieces and without holes.
TEST(Cartogram, MeetsTargetsOverEightDecadesAndKeepsItsTopology) {
  for (int seed = 0; seed < 6; ++seed) {
    std::vector<Shape> regions = patchwork(3 + seed % 3);
    std::vector<double> areas;
    std::vector<std::optional<double>> values;
    for (Random random(seed); const Shape& region : regions) {
      areas.push_back(area(region));
      values.emplace_back(std::pow(seed < 3 ? 1e4 : 1e8, random.uniform()));
    }
    const std::vector<double> targets = target_areas(areas, values);
    EXPECT_GT(make_cartogram(test::comm(), regions, targets, {.tolerance = 1e-5}), 0);
    if (!test::comm().is_root()) continue;
    Shape all;
    double total = 0;
    for (std::size_t n = 0; n < regions.size(); ++n) {
      EXPECT_NEAR(area(regions[n]) / targets[n], 1, 1e-5);
      EXPECT_EQ(flaw_in(regions[n]), "");
      all.parts.append_range(regions[n].parts);
      total += area(regions[n]);
    }
    const Shape joined = mended(all);
    EXPECT_NEAR(area(joined), total, 1e-12 * total);
    EXPECT_THAT(joined.parts, testing::AllOf(testing::SizeIs(2), testing::Each(testing::SizeIs(1))));
  }
}

TEST(Cartogram, LeavesAMapThatIsRightAsItIs) {
  std::vector<Shape> regions = patchwork(2);
  std::vector<double> areas(regions.size());
  std::ranges::transform(regions, areas.begin(), area);
  make_cartogram(test::comm(), regions, areas);
  Extent second;
  second.add(regions[1]);
  EXPECT_TRUE(
      test::all_close({second.low[0], second.low[1], second.high[0], second.high[1]}, {1, 0, 2, 1}, 0, 1e-9));
}

TEST(Cartogram, GivesZeroAndMissingValuesTheirStatedAreas) {
  const std::vector<std::optional<double>> values{3, 1, std::nullopt, 0};
  EXPECT_TRUE(test::all_close(target_areas(std::vector{1.0, 2.0, 7.0, 5.0}, values), {6, 2, 7, 0.05}, 1e-14));
  EXPECT_THAT(test::refusal(
                  [&] { static_cast<void>(target_areas(std::vector{1.0, 1.0}, std::span(values).last(2))); }),
              HasSubstr("no region has a positive value"));
}

// On the ellipsoid, 4 degrees by 2 just north of the equator hold 98,451 km^2.
TEST(Projection, KeepsAreasAcrossTheAntimeridian) {
  const Shape jumping{.parts = {{rectangle(178, 0, -178, 2)}}},
      split{.parts = {{rectangle(178, 0, 180, 2)}, {rectangle(-180, 0, -178, 2)}}};
  for (const Shape& shape : {jumping, split}) {
    for (const bool is_global : {false, true}) {
      Layer layer{.features = {{shape}}, .crs = lon_lat_crs()};
      if (is_global) layer.features.push_back({{.parts = {{rectangle(0, -60, 100, 60)}}}});
      EXPECT_THAT(project_to_equal_area(layer), HasSubstr(is_global ? "eqearth" : "laea"));
      const Shape whole = mended(layer.features[0].shape);
      EXPECT_EQ(whole.parts.size(), 1);
      EXPECT_NEAR(area(whole) / 1e6, 98451, 10);
    }
  }
}

// The cap south of 70 degrees is a disc, without a slit.
TEST(Projection, ClosesTheSeamAroundAPole) {
  Layer layer{.features = {{{.parts = {{rectangle(-180, -90, 180, -70)}}}}}, .crs = lon_lat_crs()};
  EXPECT_THAT(project_to_equal_area(layer), HasSubstr("laea"));
  const Shape cap = mended(layer.features[0].shape);
  ASSERT_THAT(cap.parts, testing::ElementsAre(testing::SizeIs(1)));
  for (const Vertex& vertex : cap.parts[0][0]) EXPECT_GT(std::hypot(vertex[0], vertex[1]), 2.2e6);
}

}  // namespace
}  // namespace equipart
