#include <numeric>

#include "equipart/io/layer.hpp"
#include "equipart/io/table.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr;

std::string get_place_arguments(const char* name) {
  return fmt::format("place '{}' ", (source_folder / "input/place" / name).string());
}

std::vector<double> column(const fs::path& path, const char* name) {
  TableReader table(path);
  std::vector<double> found;
  while (table.next()) found.push_back(table.finite_number(table.column(name)));
  return found;
}

TEST_F(ProgramTest, PlacesTheFacilitiesOfFigure14) {
  for (const int ranks : {1, 2}) {
    const nlohmann::json summary = summary_of(
        get_place_arguments(ranks == 1 ? "figure_1_4_gaussian.toml" : "figure_1_4_exponential.toml"), ranks);
    EXPECT_NEAR(summary["cost_over_bound"], 1, 0.02);
    EXPECT_NEAR(summary["exponent"], 2.0 / 3, 0.06);
    EXPECT_EQ(column(scratch / "out/facilities.csv", "x").size(), 50);
    EXPECT_THAT(files(), ElementsAre("exponent.png", "facilities.csv", "facilities.geojson", "facilities.png",
                                     "result.h5", "result.xdmf", "service_areas.geojson", "summary.json",
                                     "transformed.png"));
  }
}

TEST_F(ProgramTest, FacilitiesAgreeInEveryFile) {
  const nlohmann::json summary = summary_of(get_place_arguments("lake.toml"), 3);
  const fs::path table = scratch / "out/facilities.csv";
  const std::vector<double> areas = column(table, "area"), people = column(table, "population"),
                            x = column(table, "x"), labels = values("out/result.h5", "service_area");
  ASSERT_EQ(areas.size(), 15);
  EXPECT_EQ(x[0], 7.5);
  EXPECT_NEAR(std::reduce(people.begin(), people.end()), summary["density_total"], 1e-8);
  const Layer outlines = read_layer(scratch / "out/service_areas.geojson"),
              points = read_layer(scratch / "out/facilities.geojson");
  for (std::size_t n = 0; n < areas.size(); ++n) {
    EXPECT_NEAR(area(outlines.features[n].shape), areas[n], 1e-8);
    EXPECT_NEAR(0.01 * std::ranges::count(labels, n), areas[n], 1e-8);
    EXPECT_EQ(points.features[n].shape.parts[0][0][0][0], x[n]);
  }
  EXPECT_EQ(points.features[1].properties.back().text, "North shore");
}

TEST_F(ProgramTest, TheTheorysSeedsEndAtTheLeastCost) {
  ASSERT_EQ(run(get_place_arguments("seed_exponents.toml") + "place.outlines=false -o out").code, 0);
  const std::vector<double> costs = column(scratch / "out/sweep.csv", "cost");
  EXPECT_EQ(std::ranges::min_element(costs) - costs.begin(), 2);
}

TEST_F(ProgramTest, PlacesForPointsOnTheGlobe) {
  scratch.write("towns.csv", "lon,lat,weight\n179,0,1\n-179,0,1\n10,60,5\n12,60,0\n");
  scratch.write("old.csv", "name,lat,lon\n=1+1,61,10\n");
  const nlohmann::json summary =
      summary_of("place density.points=towns.csv place.count=1 place.power=2 place.existing=old.csv", 2);
  EXPECT_NEAR(summary["mean_distance"], 111.195, 1e-3);  // a degree for everybody
  EXPECT_THAT(column(scratch / "out/facilities.csv", "population"), ElementsAre(5, 2));
  EXPECT_THAT(test::read_text(scratch / "out/facilities.csv"), HasSubstr("'=1+1"));
  EXPECT_THAT(run("place density.points=towns.csv place.count=4 -o bad", 2).errors,
              HasSubstr("only 3 populated"));
}

TEST_F(ProgramTest, PlacesAndDrawsOnALineAndInACube) {
  for (const char* cells : {"500", "[20,18,16]"}) {
    const nlohmann::json summary =
        summary_of(fmt::format("place 'grid.cells={}' density.formula=1+x place.count=20", cells), 2);
    EXPECT_NEAR(summary["cost_over_bound"], 1, 0.05);
    EXPECT_TRUE(files().contains("transformed.png"));
  }
}

TEST_F(ProgramTest, APlacementStopsAndResumesOnOtherRanks) {
  const std::string job = get_place_arguments("lake.toml") + "place.count=300 output.plots=false ";
  summary_of(job);
  EXPECT_EQ(run(job + "checkpoint.wall_time=0 -o cut", 2).code, 85);
  EXPECT_EQ(run(job + "--resume -o cut", 3).code, 0);
  EXPECT_TRUE(test::all_close(column(scratch / "cut/facilities.csv", "x"),
                              column(scratch / "out/facilities.csv", "x"), 1e-9));
}

TEST_F(ProgramTest, PlaceNamesWhatIsWrong) {
  scratch.write("gap.csv", "x,y\n1,2\n3,\n");
  scratch.write("line.csv", "x\n1\n");
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"place.count=-1", "place.count must be from 1"},
           {"place.power=3", "place.power must be 1"},
           {"place.seed_exponent=2", "from 0 to 1"},
           {"place.existing=gap.csv", "gap.csv:3"},
           {"place.existing=line.csv", "it has 1 coordinates, but the grid has 2"}}) {
    const Outcome outcome = run(get_place_arguments("lake.toml") + words + " -o bad");
    EXPECT_EQ(outcome.code, 2) << words;
    EXPECT_THAT(outcome.errors, HasSubstr(message));
  }
}

}  // namespace
}  // namespace equipart
