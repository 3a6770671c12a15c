#include <cmath>

#include "equipart/io/table.hpp"
#include "equipart/numerics/random.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

constexpr std::string_view inverse_loss_keys =
    " model.loss=1/S 'model.constraints=integral(S)=1' output.plots=false";

TEST_F(ProgramTest, NetworkResultDoesNotDependOnUnitOfLength) {
  const std::string roads =
      "network network.generator=roads 'network.size=[6,5]' network.model=subgraph output.plots=false ";
  const nlohmann::json kilometres = summary_of(roads),
                       metres = summary_of(roads + "'network.length=1000*length'");
  EXPECT_NEAR(metres["cost"].get<double>() / kilometres["cost"].get<double>(), 1, 1e-12);
  EXPECT_NEAR(metres["decay"].get<double>() / kilometres["decay"].get<double>(), 1000, 1e-9);
}

TEST_F(ProgramTest, EventsGiveSameCostAcrossAntimeridian) {
  Random random(180);
  std::string greenwich = "lon,lat,date\n", fiji = greenwich;
  for (int event = 0; event < 200; ++event) {
    const double lon = 4 * random.uniform() - 2, lat = -17 + random.uniform();
    greenwich += fmt::format("{},{},{}-06-15\n", lon, lat, 1990 + event % 20);
    fiji += fmt::format("{},{},{}-06-15\n", std::remainder(lon + 180, 360), lat, 1990 + event % 20);
  }
  scratch.write("greenwich.csv", greenwich);
  scratch.write("fiji.csv", fiji);
  const std::string allocate = fmt::format("allocate 'grid.cells=[24,16]' {} ", inverse_loss_keys);
  const nlohmann::json expected =
                           summary_of(allocate + "density.points=greenwich.csv 'density.period=[1998,2004]'"),
                       actual = summary_of(
                           allocate +
                           R"(density.points=fiji.csv 'density.period=[1998-01-01,"2004-01-01"]')");
  EXPECT_EQ(actual["events"], 60);
  EXPECT_NEAR(actual["cost"].get<double>() / expected["cost"].get<double>(), 1, 1e-6);
  EXPECT_EQ(
      summary_of(
          "estimate estimate.method=dirichlet 'grid.cells=[8,8]' density.points=fiji.csv output.plots=false")
          ["events"],
      200);
}

TEST_F(ProgramTest, KeepsCoordinateSystemAndTrueAreasOfRaster) {
  const auto write_ones = [&](const char* name, const char* crs) {
    scratch.write(name, fmt::format(R"(<VRTDataset rasterXSize="12" rasterYSize="12"><SRS>{0}</SRS>
        <GeoTransform>0, {1}, 0, 6371000, 0, -{1}</GeoTransform>
        <VRTRasterBand dataType="Float64" band="1"><Offset>1</Offset></VRTRasterBand></VRTDataset>)",
                                    crs, 6371e3 / 12));
  };
  write_ones("equal_earth.vrt", "EPSG:8857");
  summary_of(fmt::format("allocate density.file=equal_earth.vrt {}", inverse_loss_keys));
  EXPECT_THAT(test::read_text(scratch / "out/resource.tif.aux.xml"), testing::HasSubstr("Equal Earth"));

  // Equal counts in all cells need no transform, and their centroid is the centre, whatever the cells' areas.
  write_ones("gnomonic.vrt", "+proj=gnom +lat_0=90 +R=6371000");
  const std::string counts = " density.file=gnomonic.vrt density.kind=count output.plots=false";
  summary_of("transform" + counts);
  EXPECT_NEAR(values("out/result.h5", "map_x")[6 * 13 + 6], 6371e3 / 2, 1e-3);
  summary_of("place place.count=1 place.power=2" + counts);
  TableReader facilities(scratch / "out/facilities.csv");
  ASSERT_TRUE(facilities.next());
  EXPECT_NEAR(facilities.finite_number(facilities.column("x")), 6371e3 / 2, 1);
  EXPECT_NEAR(facilities.finite_number(facilities.column("population")), 144, 1e-6);
  EXPECT_NEAR(facilities.finite_number(facilities.column("area")) / (6371e3 * 6371e3), std::acos(-1) / 6,
              1e-5);
}

}  // namespace
}  // namespace equipart
