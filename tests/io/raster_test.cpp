#include "equipart/io/raster.hpp"

#include <gdal_priv.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "equipart/io/geotiff.hpp"
#include "equipart/io/result_file.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

std::string wkt_of(const char* name) {
  OGRSpatialReference crs;
  crs.SetFromUserInput(name);
  char* text = nullptr;
  crs.exportToWkt(&text);
  std::string wkt = text;
  CPLFree(text);
  return wkt;
}

/// All values as [y][x], with NaN for NoData.
std::vector<double> contents(const std::filesystem::path& path, const RasterOptions& options = {}) {
  const Raster raster(test::comm(), path, options);
  RasterWindow window = raster.read(Box::of(raster.info().geometry.cells));
  window.fill_nodata(NAN);
  return {window.values.data(), window.values.data() + window.values.box().count()};
}

class RasterTest : public testing::Test {
 protected:
  /// Writes x + 1000 y as a GeoTIFF.
  std::filesystem::path geotiff(const Geometry& geometry, const char* crs) const {
    const Grid grid(test::comm(), geometry);
    write_geotiff(scratch / "map.tif", grid, wkt_of(crs), grid.to_block(sample(grid, "x + 1000 * y"), NAN));
    return scratch / "map.tif";
  }
  std::string refusal(const std::string& name, std::string_view text) const {
    return test::refusal([&] { contents(scratch.write(name, text)); });
  }

  test::Scratch scratch;
};

TEST_F(RasterTest, AnAsciiGridIsTurnedSouthUpAndKeepsItsNoData) {
  const auto path = scratch.write(
      "a.asc", "ncols 2\nnrows 2\nxllcorner 10\nyllcorner 20\ncellsize 5\nNODATA_value -9\n0.1 0\n-9 4\n");
  EXPECT_TRUE(test::all_close(contents(path), {NAN, 4, 0.1, 0}, 0));
  const Geometry geometry = Raster(test::comm(), path).info().geometry;
  EXPECT_TRUE(test::all_close({geometry.lower[0], geometry.lower[1], geometry.upper[0], geometry.upper[1]},
                              {10, 20, 20, 30}, 0));
}

TEST_F(RasterTest, EachRankReadsItsWindowOfAGeoTiff) {
  const Raster raster(test::comm(), geotiff({2, {70, 150, 1}, {100, 200, 0}, {170, 500, 1}}, "EPSG:3035"));
  const Grid grid(test::comm(), raster.info().geometry);
  EXPECT_TRUE(raster.info().geometry.row_areas.empty());
  EXPECT_EQ(test::max_difference(raster.read_on(grid), sample(grid, "x + 1000 * y")), 0);
  EXPECT_THAT(test::refusal([&] { raster.read_on(Grid(test::comm(), test::box({70, 150}))); }),
              HasSubstr("its x runs from 100"));
  EXPECT_THAT(test::refusal([&] { raster.read_on(Grid(test::comm(), test::box({9, 9}))); }),
              HasSubstr("has 70 x 150 cells"));
}

TEST_F(RasterTest, CellsOnTheGlobeHaveTheirTrueAreas) {
  const auto area = [&](const Geometry& geometry, const char* crs) {
    return Grid(test::comm(), Raster(test::comm(), geotiff(geometry, crs)).info().geometry)
        .measure()
        ->total();
  };
  constexpr double earth = 510'065'621.724;  // km^2, of the WGS 84 ellipsoid
  EXPECT_NEAR(area({2, {36, 18, 1}, {-180, -90, 0}, {180, 90, 1}}, "EPSG:4326"), earth, 1);

  const double half_way = std::numbers::pi * 6378137, north = 6378137 * std::asinh(1);  // of 45 degrees
  EXPECT_NEAR(area({2, {20, 30, 1}, {-half_way, 0, 0}, {0, north, 1}}, "EPSG:3857"),
              area({2, {9, 9, 1}, {0, 0, 0}, {180, 45, 1}}, "EPSG:4326"), 1);
  EXPECT_THAT(test::refusal([&] { area({2, {9, 9, 1}, {0, 4e6, 0}, {1e5, 5e6, 1}}, "EPSG:4326"); }),
              HasSubstr("claims longitude"));
}

TEST_F(RasterTest, TextMatricesReadAlikeHoweverTheyWereSaved) {
  for (const char* text :
       {"1.5 2 3\n4 5e3 6\n", "1.5 2 3\r4 5e3 6\r", "\uFEFF1.5,2,3\r\n4,5000,6\r\n\r\n", "1,5;2;3\n4;5000;6",
        "1,5\t2\t3\n4\t5000\t6\n", "# made today\n  1.5   2 +3 \n\n4 5000 6 # last\n",
        "Population, 2020\na,b,c\n\"1.5\",\"2\",\"3\",\n,,,\n4, 5000, 6,\n", "\"1,5\",2,3\n4,5000,6\n"}) {
    EXPECT_TRUE(test::all_close(contents(scratch.write("m.csv", text)), {4, 5000, 6, 1.5, 2, 3}, 0)) << text;
  }
  EXPECT_TRUE(test::all_close(contents(scratch.write("m.txt", "1 2\n3 4\n"), {.first_row_on_top = false}),
                              {1, 2, 3, 4}, 0));
  for (const char* line : {"1\n2\n3\n", "1 2 3"})
    EXPECT_TRUE(test::all_close(contents(scratch.write("m.txt", line)), {1, 2, 3}, 0));
}

TEST_F(RasterTest, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(refusal("m.txt", "1 2 3\n4 5\n"), HasSubstr("line 2 has 2 values, but line 1 has 3"));
  EXPECT_THAT(refusal("m.csv", "1,2,3\n4,,6\n"), HasSubstr("line 2, column 2: \"\" is not a number"));
  EXPECT_THAT(refusal("m.csv", "NA,2,3\n4,5,6\n"), HasSubstr("line 1, column 1"));
  EXPECT_THAT(refusal("m.csv", "1,2\n#DIV/0!,5\n"), HasSubstr("line 2, column 1: \"#DIV/0!\""));
  EXPECT_THAT(refusal("m.csv", "#N/A,2\n4,5\n"), HasSubstr("line 1, column 1"));
  EXPECT_THAT(refusal("m.csv", "1,234;2\n4;5\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal("m.csv", ",3,1\n0,5,6\n1,7,8\n"), HasSubstr("line 1, column 1"));
  EXPECT_THAT(refusal("m.txt", "nothing here\n"), HasSubstr("no row of numbers"));
  EXPECT_THAT(refusal("m.tif", "not a picture"), HasSubstr("m.tif: it cannot be read as a raster"));
  EXPECT_THAT(refusal("m.h5", "not HDF5"), HasSubstr("m.h5: it cannot be read as HDF5"));
  EXPECT_THAT(test::refusal([&] { contents(scratch / "absent.tif"); }), HasSubstr("no such file"));
}

TEST_F(RasterTest, PolygonsAndRastersMaskAGrid) {
  const Grid grid(test::comm(), test::box({8, 8}, {8, 8}));
  const auto with_hole = scratch.write("m.geojson", R"({"type": "Polygon", "coordinates":
      [[[1, 1], [7, 1], [7, 5], [1, 5], [1, 1]], [[2, 2], [2, 4], [4, 4], [4, 2], [2, 2]]]})");
  const Grid ring = masked_by_file(grid, "", with_hole);
  EXPECT_EQ(ring.measure()->global_size(), 20);
  EXPECT_EQ(integral(sample(ring, "y")), 60);

  std::string rows = "1,1,1,0,0,0,0,0\n";
  for (int row = 1; row < 8; ++row) rows += "0,0,0,0,0,0,0,0\n";
  EXPECT_EQ(integral(sample(masked_by_file(grid, "", scratch.write("m.csv", rows)), "y")), 22.5);
  const auto point = scratch.write("p.geojson", R"({"type": "Point", "coordinates": [1, 1]})");
  EXPECT_THAT(test::refusal([&] { (void)masked_by_file(grid, "", point); }), HasSubstr("not a polygon"));
}

TEST(ResultFile, ReadsBackWithItsGridAndMask) {
  const test::Scratch scratch;
  for (const int dimension : {1, 2, 3}) {
    const Grid whole(test::comm(),
                     {dimension, {11, dimension > 1 ? 7 : 1, dimension > 2 ? 5 : 1}, {-1, 0, 0}, {4, 1, 1}});
    const Grid grid = whole.masked(sample(whole, "x > 0"));
    const Field field = sample(grid, std::array{"x", "x + 10 * y", "x + 10 * y + 100 * z"}[dimension - 1]);
    ResultFile file(scratch / "r.h5", grid, "");
    file.write({.name = "density", .has_gaps = true}, grid.to_block(field, NAN));
    file.close();

    EXPECT_TRUE(test::all_close(contents(scratch / "r.h5"), test::gathered(grid, field), 0)) << dimension;
    EXPECT_EQ(test::max_difference(Raster(test::comm(), scratch / "r.h5").read_on(grid), field), 0);
    EXPECT_NEAR(Raster(test::comm(), scratch / "r.h5").info().geometry.lower[0], -1, 1e-14);
  }
  EXPECT_THAT(test::refusal([&] { contents(scratch / "r.h5", {.dataset = "p"}); }),
              HasSubstr("it holds: density, x, y, z"));
}

TEST(ResultFile, StacksSnapshotsAlongTime) {
  const test::Scratch scratch;
  const Grid grid(test::comm(), test::box({8}, {8}));
  ResultFile file(scratch / "r.h5", grid, "");
  for (const double time : {1, 2}) {
    file.append_time(time);
    file.write({.name = "resource", .in_time = true},
               grid.to_block(sample(grid, fmt::format("x - 0.5 + 8 * ({} - 1)", time)), NAN));
  }
  file.close();

  std::vector<double> expected(16);
  std::ranges::iota(expected, 0);
  const Raster series(test::comm(), scratch / "r.h5", {.dataset = "resource"});
  std::vector<double> read;
  for (std::size_t entry = 0; entry < series.info().times.size(); ++entry) {
    const RasterWindow window = series.read(grid.partition().whole(), entry);
    read.insert(read.end(), window.values.data(), window.values.data() + window.values.box().count());
  }
  EXPECT_TRUE(test::all_close(read, expected, 0));
  EXPECT_TRUE(test::all_close(contents(scratch / "r.h5", {.dataset = "time"}), {1, 2}, 0));
  EXPECT_THROW(ResultFile(scratch / "absent" / "r.h5", grid, ""), OutputError);
}

}  // namespace
}  // namespace equipart
