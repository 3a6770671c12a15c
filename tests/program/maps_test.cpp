#include "equipart/io/layer.hpp"
#include "equipart/io/table.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr;

const std::string provinces =
    fmt::format("cartogram '{}' ", (source_folder / "input/cartogram/provinces.toml").string());

std::string one_feature(const char* geometry) {
  return fmt::format(
      R"({{"type":"FeatureCollection","features":[{{"type":"Feature","properties":{{"name":"Odd","v":2}},"geometry":{}}},
    {{"type":"Feature","properties":{{"name":"Plain","v":1}},"geometry":{{"type":"Polygon","coordinates":[[[0,0],[0,-9],[9,-9],[0,0]]]}}}}]}})",
      geometry);
}

TEST_F(ProgramTest, WritesACartogramWithItsProperties) {
  const nlohmann::json summary = summary_of(provinces, 2);
  EXPECT_THAT(files(), ElementsAre("cartogram.geojson", "cartogram.png", "original.geojson", "regions.csv",
                                   "summary.json"));
  const Layer map = read_layer(scratch / "out/cartogram.geojson");
  EXPECT_THAT(map.crs, HasSubstr("Lambert Azimuthal Equal Area"));
  EXPECT_EQ(map.features[1].properties[1].json, "\"02\"");
  EXPECT_NEAR(area(map.features[1].shape) / area(map.features[2].shape), 6,
              6 * 2 * summary["max_error"].get<double>() + 1e-12);
  EXPECT_LT(summary["max_error"], 0.01);

  scratch.write("codes.csv", "Code;People\n1;0\n2;1,5\n3;\n4;2\n9;4\n");
  const nlohmann::json odd = summary_of(provinces + "cartogram.values=codes.csv");
  EXPECT_THAT(odd["zero_regions"], ElementsAre("01"));
  EXPECT_THAT(odd["missing_regions"], ElementsAre("03"));
  EXPECT_THAT(odd["unmatched_rows"], ElementsAre("9 (line 6)"));
}

TEST_F(ProgramTest, ACartogramNamesTheRowOrFeatureAtFault) {
  const auto with_table = [&](const char* rows) {
    scratch.write("t.csv", std::string("name,v\nNorth,1\nCapital,2\nWest,3\n") + rows);
    return run(provinces + "cartogram.values=t.csv output.plots=false --force");
  };
  EXPECT_THAT(with_table("East,-4\n").errors, HasSubstr("t.csv:5: East has the value -4"));
  EXPECT_THAT(with_table("East,4\nWest,5\n").errors, HasSubstr("West (lines 4 and 6)"));
  EXPECT_THAT(with_table("Eest,4\n").errors, HasSubstr("is Eest (line 5); and no row is for East"));
  const Outcome stalled = with_table("East,1e-60\n");
  EXPECT_EQ(stalled.code, 3);
  EXPECT_THAT(stalled.errors, HasSubstr("the worst is East"));

  const auto with_shape = [&](const char* geometry) {
    scratch.write("m.geojson", one_feature(geometry));
    return run("cartogram cartogram.map=m.geojson cartogram.column=v output.plots=false --force", 2);
  };
  EXPECT_THAT(with_shape(R"({"type":"Point","coordinates":[1,1]})").errors,
              HasSubstr("feature 1 (Odd) is a point"));
  EXPECT_THAT(with_shape(R"({"type":"Polygon","coordinates":[[[0,0],[4,4],[4,0],[0,3],[0,0]]]})").errors,
              HasSubstr("Odd"));
  const Outcome metres = with_shape(R"({"type":"Polygon","coordinates":[[[0,0],[500,0],[0,400],[0,0]]]})");
  EXPECT_EQ(metres.code, 0);
  EXPECT_THAT(metres.errors, HasSubstr("taken as a plane"));
}

TEST_F(ProgramTest, WarpsPointsShapesAndRastersThroughASavedMap) {
  EXPECT_EQ(run("transform transform.tolerance=1e-30 density.formula=1+x*y 'grid.cells=[6,5]' "
                "output.plots=false -o short")
                .code,
            3);
  const std::string hot =
      small_hot + " 'grid.lower=[7,45]' 'grid.upper=[13,51]' 'density.formula=1+(x-7)*(y-45)' ";
  EXPECT_LT(summary_of("transform transform.tolerance=1e-4 " + hot, 2)["cell_error"], 1e-4);
  fs::rename(scratch / "out", scratch / "map");

  scratch.write("p.csv", "name;Y;X\n=A1;46,5;9,25\nfar;60;9\n");
  summary_of("warp warp.map=map warp.input=p.csv", 3);
  fs::rename(scratch / "out/points.csv", scratch / "moved.csv");
  summary_of("warp warp.map=map warp.input=moved.csv warp.inverse=true");
  TableReader back(scratch / "out/points.csv"), moved(scratch / "moved.csv");
  ASSERT_TRUE(back.next() && moved.next());
  EXPECT_EQ(moved.text(0), "'=A1");
  EXPECT_LT(moved.finite_number(2), 9);
  EXPECT_NEAR(back.finite_number(2), 9.25, 1e-10);

  const std::string shapes = (source_folder / "input/cartogram/provinces.geojson").string();
  EXPECT_EQ(summary_of(fmt::format("warp warp.map=map warp.graticule=2 'warp.input={}'", shapes),
                       2)["graticule_lines"],
            6);
  EXPECT_THAT(files(), ElementsAre("graticule.geojson", "graticule.png", "shapes.geojson", "shapes.png",
                                   "summary.json"));
  summary_of("warp warp.map=map warp.input=map/result.h5", 2);
  EXPECT_THAT(files(), ElementsAre("summary.json", "warped.png", "warped.tif"));
}

TEST_F(ProgramTest, EstimatesADensityThatOtherCommandsTake) {
  scratch.write(
      "e.csv",
      "x,y,date\n0.2,0.3,2001-01-01\n0.7,0.6,2001/07/02 12:00\n0.4,0.9,2002-12-31\n5,5,2002-01-01\n");
  const std::string events =
      "density.points=e.csv 'grid.lower=[0,0]' 'grid.upper=[1,1]' 'grid.cells=[20,20]' "
      "estimate.bandwidth=0.3 output.plots=false ";
  const std::string model = " model.loss=1/S 'model.constraints=integral(S)=1' ",
                    in_time = "density.time_column=date 'estimate.times=[2001,2002]' ";
  scratch.write("at.csv", "x,y\n0.225,0.325\n");
  EXPECT_EQ(summary_of("estimate estimate.at=at.csv " + events, 2)["events_outside"], 1);
  TableReader exact(scratch / "out/values.csv");
  ASSERT_TRUE(exact.next());
  EXPECT_NEAR(exact.finite_number(2), values("out/result.h5", "density")[6 * 20 + 4], 1e-3);
  EXPECT_EQ(summary_of("estimate 'density.period=[2001,2001.50001]' " + events)["events"], 2);

  summary_of("estimate " + events + in_time, 3);
  fs::rename(scratch / "out", scratch / "series");
  const std::string evolve = "evolve evolve.times=1 density.time=2001 output.plots=false" + model;
  const double cost = summary_of(evolve + "density.file=series/result.h5")["cost"];
  EXPECT_NEAR(summary_of(evolve + events + in_time, 2)["cost"], cost, 1e-9);

  scratch.write("e.csv", "x,y,date\n0.2,0.3,2001-01-01\n0.2,,2001-01-01\n");
  EXPECT_THAT(run("allocate " + events + model, 2).errors, HasSubstr("e.csv:3: y needs a finite number"));
  scratch.write("e.csv", "x,y,date\n0.2,0.3,01/02/2001\n");
  EXPECT_THAT(run("estimate " + events + in_time).errors, HasSubstr("with the year first"));
}

TEST_F(ProgramTest, ACartogramTakesNoSolverFromTheEnvironment) {
  EXPECT_EQ(run(provinces + "output.plots=false", 1, "MS=unrelated").code, 0);
}

}  // namespace
}  // namespace equipart
