#include "equipart/io/table.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::IsSupersetOf;

std::string get_forest_arguments(const char* name) {
  return fmt::format("forest '{}' ", (source_folder / "input/forest" / name).string());
}

TEST_F(ProgramTest, DesignsScoresAndAnnealsAForest) {
  const std::string small = get_forest_arguments("power_laws.toml") + "'grid.cells=[96,80]' ";
  const nlohmann::json direct = summary_of(small, 2);
  EXPECT_THAT(files(),
              ElementsAre("breaks.csv", "breaks.png", "density.png", "events.csv", "events.png", "result.h5",
                          "result.xdmf", "summary.json", "trees.png", "yield.csv", "yield.png"));
  EXPECT_EQ(direct["trees"], std::ranges::count(values("out/result.h5", "trees"), 1));
  EXPECT_LT(direct["other_yield"].get<double>(), direct["yield"].get<double>() - 0.1);
  fs::rename(scratch / "out", scratch / "first");

  const std::string given = small + "output.plots=false forest.trees=first/result.h5 ";
  const nlohmann::json scored =
      summary_of(given + "forest.method=score 'density.formula=exp(-((x-3)^2+(y-3)^2))'", 3);
  EXPECT_NEAR(scored["yield"], direct["other_yield"], 1e-12);
  EXPECT_GT(summary_of(given + "forest.method=anneal")["yield"], direct["yield"]);
  EXPECT_LT(summary_of(small + "forest.method=greedy")["yield"], direct["yield"]);

  EXPECT_THAT(run(given + "-o bad").errors, HasSubstr("set forest.method to score or anneal"));
  EXPECT_THAT(run(small + "forest.method=score -o bad").errors, HasSubstr("forest.trees is missing"));
  EXPECT_THAT(run(small + "forest.candidates=some -o bad").errors, HasSubstr("a whole number or \"all\""));
}

TEST_F(ProgramTest, AForestStopsAndResumesOnOtherRanks) {
  const std::string large = get_forest_arguments("power_laws.toml") +
                            "'grid.cells=[700,700]' output.plots=false forest.method=greedy ";
  summary_of(large);
  EXPECT_EQ(run(large + "checkpoint.wall_time=0 -o cut", 2).code, 85);
  EXPECT_EQ(run(large + "--resume -o cut", 3).code, 0);
  EXPECT_TRUE(values("cut/result.h5", "planting_step") == values("out/result.h5", "planting_step"));
}

TEST_F(ProgramTest, EnsemblesOfForestsGetMeansAndErrors) {
  ASSERT_EQ(run(get_forest_arguments("candidates.toml") +
                    "'grid.cells=[32,32]' 'sweep.seeds=[1,2]' 'sweep.forest.candidates=[1,all]' -o out",
                2)
                .code,
            0);
  EXPECT_THAT(files(), IsSupersetOf({"forests.png", "mean_events.csv", "mean_events.png", "mean_yield.csv",
                                     "mean_yield.png"}));
  std::vector<double> yields, means;
  for (TableReader table(scratch / "out/sweep.csv"); table.next();)
    yields.push_back(table.finite_number(table.column("yield")));
  for (TableReader table(scratch / "out/means.csv"); table.next();) {
    if (table.text(table.column("figure")) != "yield") continue;
    for (const char* name : {"mean", "error"}) means.push_back(table.finite_number(table.column(name)));
  }
  ASSERT_EQ(yields.size(), 4);
  EXPECT_NE(yields[0], yields[1]);
  EXPECT_TRUE(test::all_close(
      means, {(yields[0] + yields[1]) / 2, std::abs(yields[0] - yields[1]) / 2, yields[2], 0}, 1e-12));
}

TEST_F(ProgramTest, TheDeckOfFigure13SetsItsSizesSideBySide) {
  ASSERT_EQ(
      run(get_forest_arguments("figure_1_3.toml") + "'sweep.grid.cells=[[32,32],[128,128]]' -o out").code, 0);
  EXPECT_THAT(test::read_text(scratch / "out/sweep.csv"), HasSubstr(",0.857"));
  EXPECT_THAT(test::read_text(scratch / "out/forests.png"), testing::StartsWith("\x89PNG"));
}

}  // namespace
}  // namespace equipart
