#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmath>
#include <numbers>

#include "equipart/io/geotiff.hpp"
#include "equipart/io/grid_projection.hpp"
#include "equipart/io/raster.hpp"
#include "equipart/numerics/random.hpp"
#include "io/crs_fixture.hpp"

namespace equipart {
namespace {

Geometry make_map_geometry(const char* crs, int nx, int ny, const Vertex& lower, const Vertex& upper) {
  return {.dimension = 2,
          .cells = {nx, ny, 1},
          .lower = {lower[0], lower[1], 0},
          .upper = {upper[0], upper[1], 1},
          .crs = test::make_wkt(crs)};
}

std::string make_box_geojson(double west, double south, double east, double north) {
  return fmt::format(
      R"({{"type":"Polygon","coordinates":[[[{0},{1}],[{2},{1}],[{2},{3}],[{0},{3}],[{0},{1}]]]}})", west,
      south, east, north);
}

class GeometryInputTest : public testing::Test {
 protected:
  Grid apply_mask(const Geometry& geometry, const std::string& text, const char* ending = "geojson") {
    return masked_by_file(Grid(test::comm(), geometry), geometry.crs,
                          scratch.write(fmt::format("{}.{}", ++file_count, ending), text));
  }
  std::filesystem::path write_tiff(const Geometry& geometry, const char* formula) {
    const Grid grid(test::comm(), geometry);
    const auto path = scratch / fmt::format("{}.tif", ++file_count);
    write_geotiff(path, grid, geometry.crs, grid.to_block(sample(grid, formula), NAN));
    return path;
  }

  test::Scratch scratch;
  int file_count = 0;
};

// The reference takes each cell centre to longitude and latitude, which needs no edges and no cuts.
TEST_F(GeometryInputTest, MaskMatchesInverseProjectionOfCellCentres) {
  Random random(61);
  for (const Geometry& geometry :
       {make_map_geometry("EPSG:4326", 72, 36, {0, -90}, {360, 90}),
        make_map_geometry("EPSG:4326", 72, 36, {-180, -90}, {180, 90}),
        make_map_geometry("EPSG:5070", 60, 40, {-2.4e6, 2e5}, {2.3e6, 3.2e6}),
        make_map_geometry("EPSG:32614", 40, 40, {1e5, 3e6}, {9e5, 5e6}),
        make_map_geometry("EPSG:3413", 40, 40, {-6e6, -6e6}, {6e6, 6e6}),
        make_map_geometry("+proj=moll +lon_0=150 +datum=WGS84", 60, 30, {-1.2e7, -6e6}, {1.2e7, 6e6}),
        make_map_geometry("EPSG:3857", 40, 40, {-2e7, -1e7}, {2e7, 1e7})}) {
    const Reprojection inverse(geometry.crs, lon_lat_crs());
    for (const double turn : {0, 360}) {
      const double west = -120 + 15 * random.uniform(), width = turn == 0 ? 240 : 90 + 30 * random.uniform(),
                   south = turn == 0 ? -90 : 30 + random.uniform(), north = 42 + 3 * random.uniform();
      const double start = turn == 0 ? west : west + turn - 60;
      const Grid masked = apply_mask(geometry, make_box_geojson(start, south, start + width, north));
      Path centres;
      for (int cell = 0; cell < geometry.cell_count(); ++cell)
        centres.push_back(
            {geometry.centre(0, cell % geometry.cells[0]), geometry.centre(1, cell / geometry.cells[0])});
      ASSERT_TRUE(inverse.apply(centres));
      std::vector<double> expected;
      for (const auto& [lon, lat] : centres)
        expected.push_back(wrap_longitude(lon, start) < start + width && lat > south && lat < north ? 1
                                                                                                    : NAN);
      EXPECT_TRUE(test::all_close(test::gathered(masked, sample(masked, "1")), expected, 0))
          << geometry.crs.substr(0, 50) << turn;
    }
  }
}

TEST_F(GeometryInputTest, MaskCrossesAntimeridianAndLinearisesCurves) {
  const Geometry globe = make_map_geometry("EPSG:4326", 72, 36, {-180, -90}, {180, 90});
  EXPECT_EQ(
      apply_mask(
          globe,
          R"({"type":"Polygon","coordinates":[[[170,0],[179,0],[-170,0],[-170,10],[179,10],[170,10],[170,0]]]})")
          .measure()
          ->global_size(),
      8);
  // 32 points with half-integer coordinates lie within 3 of the origin.
  EXPECT_EQ(apply_mask(test::box({10, 10}, {10, 10}),
                       "WKT,n\n\"CURVEPOLYGON(CIRCULARSTRING(2 5,8 5,2 5))\",1\n", "csv")
                .measure()
                ->global_size(),
            32);
  EXPECT_THAT(test::refusal([&] { apply_mask(globe, make_box_geojson(0, 0, 20, 20).substr(0, 50)); }),
              testing::HasSubstr("damaged"));
}

TEST_F(GeometryInputTest, SplitsShapesAtSeamOfGrid) {
  Layer layer = read_layer(scratch.write("box.geojson", make_box_geojson(-10, 40, 20, 60)));
  project_onto_grid(layer, make_map_geometry("EPSG:4326", 72, 36, {0, -90}, {360, 90}), Clipping::none);
  EXPECT_EQ(layer.features[0].shape.parts.size(), 2);
  EXPECT_EQ(area(layer.features[0].shape), 600);
  const Extent joined = compute_lon_lat_extent(layer);
  EXPECT_EQ(joined.low[0], -10);
  EXPECT_EQ(joined.high[0], 20);
}

// Both projections preserve area, and the square straddles the antimeridian.
TEST_F(GeometryInputTest, SplitsProjectedShapesAtSeamOfAnotherProjection) {
  Layer layer = read_layer(scratch.write("box.geojson", make_box_geojson(-5e5, -5e5, 5e5, 5e5)));
  layer.crs = test::make_wkt("+proj=laea +lon_0=179 +lat_0=-17 +datum=WGS84");
  project_onto_grid(layer, make_map_geometry("EPSG:8857", 340000, 160000, {-1.7e7, -8e6}, {1.7e7, 8e6}),
                    Clipping::none);
  EXPECT_EQ(layer.features[0].shape.parts.size(), 2);
  // The 6,000 km of outline may be off by 1% of a cell of 100 m.
  EXPECT_NEAR(area(layer.features[0].shape), 1e12, 6e6);
}

TEST_F(GeometryInputTest, ComparesCoordinateSystemsOfRasters) {
  const Geometry zone32 = make_map_geometry("EPSG:32632", 9, 9, {4e5, 5e6}, {4.09e5, 5.009e6});
  Geometry other = zone32;
  const Raster raster(test::comm(), write_tiff(zone32, "1"));
  other.crs = test::make_wkt("EPSG:25832");  // the same zone on ETRS89
  EXPECT_EQ(integral(raster.read_on(Grid(test::comm(), other))), 81e6);
  other.crs = test::make_wkt("EPSG:32633");
  EXPECT_THAT(test::refusal([&] { raster.read_on(Grid(test::comm(), other)); }),
              testing::HasSubstr("another coordinate system"));

  const Raster eastward(
      test::comm(), write_tiff(make_map_geometry("EPSG:4326", 36, 18, {0, -90}, {360, 90}), "x + 1000 * y"));
  const Grid centred(test::comm(), make_map_geometry("EPSG:4326", 36, 18, {-180, -90}, {180, 90}));
  EXPECT_EQ(test::max_difference(eastward.read_on(centred), sample(centred, "x + 360 * (x < 0) + 1000 * y")),
            0);
}

TEST_F(GeometryInputTest, GivesTrueAreasInDistortingProjections) {
  constexpr double radius = 6371000;
  const auto compute_area = [&](const Geometry& geometry) {
    return Grid(test::comm(), Raster(test::comm(), write_tiff(geometry, "1")).info().geometry)
        .measure()
        ->total();
  };
  // Equirectangular: R^2 (width in radians) sin(latitude).
  EXPECT_NEAR(
      compute_area(make_map_geometry("+proj=eqc +R=6371000", 10, 12, {0, 0}, {radius, 1.4 * radius})) /
          (radius * radius),
      std::sin(1.4), 1e-5);
  // Gnomonic: the square of side 2 R is one face of a cube, a sixth of the sphere. Both units give the same.
  EXPECT_NEAR(compute_area(make_map_geometry("+proj=gnom +lat_0=90 +R=6371000", 300, 200, {-radius, -radius},
                                             {radius, radius})) /
                  (radius * radius),
              4 * std::numbers::pi / 6, 3e-4);
  EXPECT_NEAR(compute_area(make_map_geometry("+proj=gnom +lat_0=40 +R=6371000 +units=km", 20, 20,
                                             {-6371, -6371}, {6371, 6371})) /
                  (6371.0 * 6371),
              4 * std::numbers::pi / 6, 1e-5);
  EXPECT_EQ(compute_area(make_map_geometry("EPSG:32632", 9, 9, {3e5, 5e6}, {7.5e5, 5.9e6})), 4.5e5 * 9e5);
}

TEST_F(GeometryInputTest, KeepsStringIdsOfGeoJson) {
  const Layer layer = read_layer(scratch.write("a.geojson", R"({"type":"FeatureCollection","features":[
      {"type":"Feature","id":"DE","properties":{"v":1},"geometry":{"type":"Point","coordinates":[1,2]}}]})"));
  EXPECT_THAT(as_geojson(layer), testing::HasSubstr(R"("id":"DE","properties":{"v":1})"));
}

TEST_F(GeometryInputTest, MakesNoConnectionToAddressInInputFile) {
  setenv("no_proxy", "127.0.0.1", 1);
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t length = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  ASSERT_TRUE(bind(listener, generic, length) == 0 && listen(listener, 16) == 0 &&
              getsockname(listener, generic, &length) == 0);
  const std::string url = fmt::format("http://127.0.0.1:{}/a", ntohs(address.sin_port));

  for (const std::string& source : {"/vsicurl/" + url, "/vsizip//vsicurl_streaming/" + url + ".zip/a.tif",
                                    url, "NETCDF:\"" + url + "\":p", "/vsicurl?url=" + url.substr(7)}) {
    const auto path = scratch.write(
        fmt::format("{}.tif", ++file_count),
        fmt::format(R"(<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="Byte" band="1">
        <SimpleSource><SourceFilename>{}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>)",
                    source));
    EXPECT_THAT(test::refusal([&] { Raster(test::comm(), path).read(Box::of({2, 2, 1})); }),
                testing::HasSubstr("may not use the network"))
        << source;
  }
  const auto linked = scratch.write("a.geojson", fmt::format(R"({{"type":"FeatureCollection","features":[],
      "crs":{{"type":"link","properties":{{"href":"{}"}}}}}})",
                                                             url));
  EXPECT_THAT(test::refusal([&] { static_cast<void>(read_layer(linked)); }),
              testing::HasSubstr("may not use the network"));
  EXPECT_LT(accept(listener, nullptr, nullptr), 0);
  close(listener);
}

}  // namespace
}  // namespace equipart
