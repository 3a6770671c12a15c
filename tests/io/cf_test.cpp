#include <netcdf.h>

#include <cmath>
#include <map>

#include "equipart/io/geotiff.hpp"
#include "equipart/io/raster.hpp"
#include "equipart/io/result_file.hpp"
#include "equipart/numerics/random.hpp"
#include "io/array_file.hpp"
#include "io/crs_fixture.hpp"
#include "io/dates.hpp"

namespace equipart {
namespace {

struct TestVariable {
  std::string name;
  std::vector<std::string> dimensions{};  // a variable named like its dimension defines that
  std::vector<double> values{};
  std::map<std::string, std::string> texts{};
  std::map<std::string, std::vector<double>> numbers{};
  nc_type type = NC_DOUBLE;
};

TestVariable make_axis(const std::string& name, std::vector<double> values, const std::string& units = "",
                       nc_type type = NC_DOUBLE) {
  return {name, {name}, std::move(values), {{"units", units}}, {}, type};
}

void define_and_write(const std::filesystem::path& path, const std::vector<TestVariable>& variables,
                      int format) {
  const auto check = [](int status) { EXPECT_EQ(status, NC_NOERR) << nc_strerror(status); };
  int file = 0, id = 0;
  check(nc_create(path.c_str(), format, &file));
  std::map<std::string, int> dimension_ids;
  for (const auto& [name, dimensions, values, texts, numbers, type] : variables) {
    if (dimensions == std::vector{name})
      check(nc_def_dim(file, name.c_str(), values.size(), &dimension_ids[name]));
    std::vector<int> ids(dimensions.size());
    for (std::size_t axis = 0; axis < ids.size(); ++axis) ids[axis] = dimension_ids.at(dimensions[axis]);
    check(nc_def_var(file, name.c_str(), type, static_cast<int>(ids.size()), ids.data(), &id));
    for (const auto& [key, text] : texts)
      check(nc_put_att_text(file, id, key.c_str(), text.size(), text.data()));
    for (const auto& [key, list] : numbers)
      check(nc_put_att_double(file, id, key.c_str(),
                              key == "_FillValue" || key.starts_with("valid") ? type : NC_DOUBLE, list.size(),
                              list.data()));
  }
  check(nc_enddef(file));
  for (id = 0; id < std::ssize(variables); ++id) {
    if (!variables[id].values.empty()) check(nc_put_var_double(file, id, variables[id].values.data()));
  }
  check(nc_close(file));
}

class CfRasterTest : public testing::Test {
 protected:
  /// The name a.nc gives the classic format, and any other netCDF-4, which is HDF5.
  Raster open_twin(const std::string& name, const std::vector<TestVariable>& variables,
                   const RasterOptions& options = {}) {
    const auto path = scratch / (std::to_string(++file_count) + name);
    test::comm().on_root([&] { define_and_write(path, variables, name == "a.nc" ? 0 : NC_NETCDF4); });
    return {test::comm(), path, options};
  }

  /// Each rank reads its own window. NoData gives NaN.
  static std::vector<double> read_all(const Raster& raster, std::size_t entry = 0) {
    const Grid grid(test::comm(), raster.info().geometry);
    RasterWindow window = raster.read(grid.owned(), entry);
    const Grid region = window.has_nodata() ? grid.masked(window.present) : grid;
    const Field values = region.to_field(std::move(window.values));
    EXPECT_TRUE(std::ranges::none_of(values, [](double value) { return std::isnan(value); }));
    return test::gathered(region, values);
  }

  static constexpr std::array twin_names{"a.nc", "b.nc", "c.h5"};
  test::Scratch scratch;
  int file_count = 0;
};

TEST_F(CfRasterTest, MatchesGeoTiffTwinForAnyAxisOrderDirectionAndOrigin) {
  Random random(16);
  for (int trial = 0; trial < 8; ++trial) {
    const bool is_transposed = (trial & 1) != 0, x_descends = (trial & 2) != 0, y_descends = (trial & 4) != 0;
    const int nx = 9 + static_cast<int>(random.below(5)), ny = 9 + static_cast<int>(random.below(5));
    const double west = 300 * random.uniform() - 150, south = 120 * random.uniform() - 70;
    const Grid grid(test::comm(),
                    {2, {nx, ny, 1}, {west, south, 0}, {west + 0.5 * nx, south + 0.25 * ny, 1}});
    std::vector<double> expected(1UZ * nx * ny), stored(expected.size()), lon(nx), lat(ny);
    Block<double> owned(grid.owned());
    for (int cell = 0; cell < nx * ny; ++cell) {
      const int i = cell % nx, j = cell / nx, column = x_descends ? nx - 1 - i : i,
                row = y_descends ? ny - 1 - j : j;
      expected[cell] = cell == 5 ? NAN : random.uniform();
      stored[is_transposed ? column * ny + row : row * nx + column] = expected[cell];
      lon[column] = grid.geometry().centre(0, i), lat[row] = grid.geometry().centre(1, j);
      if (grid.owned().contains(Triple{i, j, 0})) *owned.at(i, j) = expected[cell];
    }
    const auto tiff_path = scratch / fmt::format("{}.tif", trial);
    write_geotiff(tiff_path, grid, test::make_wkt("EPSG:4326"), owned);
    const Raster tiff(test::comm(), tiff_path);
    EXPECT_TRUE(test::all_close(read_all(tiff), expected, 0));
    for (const char* name : twin_names) {
      const Raster twin =
          open_twin(name, {make_axis("a", lon, "degrees_east"),
                           make_axis("b", lat, "degrees_north"),
                           {"people", {is_transposed ? "a" : "b", is_transposed ? "b" : "a"}, stored}});
      const Geometry& actual = twin.info().geometry;
      EXPECT_TRUE(test::all_close(read_all(twin), expected, 0)) << trial << name;
      EXPECT_TRUE(test::all_close({actual.lower[0], actual.lower[1]}, {west, south}, 1e-12));
      EXPECT_TRUE(test::all_close(actual.row_areas, tiff.info().geometry.row_areas, 1e-10));
    }
  }
}

TEST_F(CfRasterTest, AppliesEveryMissingDataAttribute) {
  const std::vector<TestVariable> cases{
      {"p", {"x"}, {1, 2, 1e20, NAN}, {}, {{"_FillValue", {NAN}}, {"missing_value", {1e20}}}, NC_FLOAT},
      {"p", {"x"}, {1, 2, -8, -9}, {}, {{"missing_value", {-8, -9}}}},
      {"p", {"x"}, {1, 2, 0.5, 101}, {}, {{"valid_range", {1, 100}}}},
      {"p", {"x"}, {1, 2, 0, 3}, {}, {{"valid_min", {1}}, {"valid_max", {2}}}, NC_SHORT},
      {"p", {"x"}, {1, 2, NC_FILL_FLOAT, NAN}, {}, {}, NC_FLOAT},
      {"p",
       {"x"},
       {126, -128, -1, -1},
       {{"_Unsigned", "true"}},
       {{"_FillValue", {-1}}, {"scale_factor", {0.5}}, {"add_offset", {-62}}},
       NC_BYTE}};
  for (TestVariable variable : cases) {
    variable.values.resize(12, variable.values[0]);
    std::vector<double> expected{1, 2, NAN, NAN};
    expected.resize(12, 1);
    for (const char* name : twin_names)
      EXPECT_TRUE(test::all_close(
          read_all(open_twin(name, {make_axis("x", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), variable})),
          expected, 0))
          << name;
  }
}

TEST_F(CfRasterTest, AcceptsRoundedAxesAndRejectsUnevenOnes) {
  std::vector<double> fine(400);
  for (int i = 0; i < 400; ++i) fine[i] = 120 + i / 1200.0;
  const TestVariable data{"p", {"lat", "lon"}};
  const auto open_with = [&](const char* name, std::vector<double> lon, std::vector<double> lat) {
    return open_twin(name, {make_axis("lon", std::move(lon), "degrees_east", NC_FLOAT),
                            make_axis("lat", std::move(lat), "degrees_north", NC_FLOAT), data})
        .info()
        .geometry;
  };
  for (const char* name : twin_names) {
    EXPECT_NEAR(open_with(name, fine, {1, 2}).centre(0, 30), 120.025, 1e-6);
    EXPECT_EQ(open_with(name, {350, 355, 0, 5}, {1, 2}).upper[0], 367.5);
    EXPECT_THAT(test::refusal([&] { open_with(name, {1, 2}, {60, 55, 51, 48}); }),
                testing::HasSubstr("its axis lat is uneven"));
  }
}

TEST_F(CfRasterTest, FindsTimeAxisAndDropsSingleLevel) {
  const std::vector<TestVariable> variables{
      make_axis("step", {2000.3, 2000.1}, "days since 2000-01-01", NC_FLOAT),
      make_axis("zlev", {0}, "m"),
      make_axis("y", {0, 1}),
      make_axis("x", {0, 1}),
      {"sst", {"zlev", "y", "x", "step"}, {1, 5, 2, 6, 3, 7, 4, 8}}};
  for (const char* name : twin_names) {
    const Raster series = open_twin(name, variables), band = open_twin(name, variables, {.band = 2});
    EXPECT_EQ(series.info().geometry.dimension, 2);
    EXPECT_THAT(series.info().times, testing::ElementsAre(2000.1, 2000.3));
    for (const Raster* raster : {&series, &band}) {
      const RasterWindow window = raster->read(Box::of({2, 2, 1}));
      EXPECT_THAT(std::vector(window.values.data(), window.values.data() + 4),
                  testing::ElementsAre(5, 6, 7, 8));
    }
  }
}

// The attributes that a result gets must describe its system without the WKT, and kilometres must become
// metres.
TEST_F(CfRasterTest, ReadsBackGridMappingAttributesOfResult) {
  for (const char* code : {"EPSG:3035", "EPSG:5070", "EPSG:32633", "EPSG:3413", "EPSG:3034"}) {
    const Geometry geometry{2, {9, 9, 1}, {4e5, 2e6, 0}, {4.9e5, 2.09e6, 1}};
    const auto path = scratch / fmt::format("{}.h5", code + 5);
    const Grid grid(test::comm(), geometry);
    ResultFile result(path, grid, test::make_wkt(code));
    result.write({.name = "density"}, Block<double>(grid.owned(), 1));
    result.close();
    const auto file = open_hdf5_file(path);
    EXPECT_EQ(file->find_variable("x")->get_text("units"), "m");
    const ArrayVariable written = file->find_variable("crs").value();
    TestVariable mapping{.name = "crs",
                         .texts = {{"grid_mapping_name", written.get_text("grid_mapping_name")}}};
    for (const auto& [name, attribute] : written.numeric_attributes) mapping.numbers[name] = attribute.values;

    const RasterInfo info = open_twin("b.nc", {make_axis("x", {405, 415}, "km"),
                                               make_axis("y", {2005, 2015}, "km"),
                                               mapping,
                                               {"p", {"y", "x"}, {}, {{"grid_mapping", "crs"}}}})
                                .info();
    std::array<Vertex, 1> corner{{{info.geometry.lower[0], info.geometry.lower[1]}}};
    EXPECT_TRUE(Reprojection(info.crs, test::make_wkt(code)).apply(corner));
    EXPECT_TRUE(test::all_close({corner[0][0], corner[0][1]}, {4e5, 2e6}, 0, 0.01)) << code;
  }
}

// The origin of a rotated grid lies 90 degrees from its pole, on the opposite meridian.
TEST_F(CfRasterTest, ReadsRotatedPole) {
  const TestVariable pole{
      .name = "pole",
      .texts = {{"grid_mapping_name", "rotated_latitude_longitude"}},
      .numbers = {{"grid_north_pole_latitude", {39.25}}, {"grid_north_pole_longitude", {-162}}}};
  const Raster raster = open_twin("b.nc", {make_axis("rlon", {0, 1}, "degrees"),
                                           make_axis("rlat", {0, 1}, "degrees"),
                                           pole,
                                           {"p", {"rlat", "rlon"}, {}, {{"grid_mapping", "pole"}}}});
  std::array<Vertex, 2> points{{{0, 0}, {0, 1}}};
  EXPECT_TRUE(Reprojection(raster.info().crs, lon_lat_crs()).apply(points));
  EXPECT_TRUE(test::all_close({points[0][0], points[0][1], points[1][1]}, {18, 50.75, 51.75}, 1e-9));
}

// The expected values are those of cftime.date2num.
TEST(CfTime, ConvertsDatesInEachCalendar) {
  const DateTime date{2020, 6, 15, 43200};
  EXPECT_EQ(convert_to_axis_time(date, "days since 2015-01-01 00:00:00", "proleptic_gregorian"), 1992.5);
  EXPECT_EQ(convert_to_axis_time(date, "days since 2015-01-01", "noleap"), 1990.5);
  EXPECT_EQ(convert_to_axis_time(date, "days since 2015-01-01", "360_day"), 1964.5);
  EXPECT_EQ(convert_to_axis_time(date, "hours since 1-1-1 00:00:0.0", ""), 17702220);
  EXPECT_EQ(convert_to_axis_time(date, "seconds since 1970-01-01T00:00:00Z", "standard"), 1592222400);
  EXPECT_EQ(convert_to_axis_time(date, "minutes since 2020-06-15 06:00:00 -02:00", ""), 240);
  EXPECT_THAT(test::refusal([&] { convert_to_axis_time(date, "days since launch", ""); }),
              testing::HasSubstr("reference date"));
}

}  // namespace
}  // namespace equipart
