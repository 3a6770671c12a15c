#include "equipart/io/table.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::IsSupersetOf;

std::string get_assessment_arguments(const char* command, const char* name) {
  return fmt::format("{} '{}' ", command, (source_folder / "input/assessment" / name).string());
}

std::vector<std::string> read_text_column(const fs::path& path, const char* name) {
  std::vector<std::string> cells;
  for (TableReader table(path); table.next();) cells.push_back(table.text(table.column(name)));
  return cells;
}

TEST_F(ProgramTest, MisspecifiesOnThePlane) {
  const std::string plane = get_assessment_arguments("misspecify", "plane.toml");
  const nlohmann::json summary = summary_of(plane + "misspecify.count=6", 2);
  EXPECT_THAT(files(), ElementsAre("costs.csv", "costs.png", "summary.json"));
  EXPECT_EQ(summary["opportunity_cost"], "infinite");
  EXPECT_EQ(summary["regret"], "infinite");
  EXPECT_EQ(summary["rho"], 1);
  const std::vector<std::string> regrets = read_text_column(scratch / "out/costs.csv", "regret");
  ASSERT_EQ(regrets.size(), 6);
  EXPECT_NEAR(std::stod(regrets[1]), 2.1287431820724425, 2e-6);
  EXPECT_EQ(regrets[3], "infinite");

  EXPECT_THAT(run(plane + "--dry-run").output, HasSubstr("-inf"));
  EXPECT_THAT(run(plane + "misspecify.parameter=s -o bad").errors, HasSubstr("misspecify.truth"));
  EXPECT_THAT(run(plane + "model.upper=cap.tif -o bad").errors, HasSubstr("model.upper is a file"));
}

TEST_F(ProgramTest, SaysThatACostIsUndetermined) {
  const Outcome outcome =
      run("misspecify 'grid.upper=[inf]' 'density.formula=(1+x)^-6' 'misspecify.truth=(1+x)^-4/log(2+x)' "
          "model.loss=1/S 'model.constraints=integral(S)=1' -o out");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_EQ(nlohmann::json::parse(test::read_text(scratch / "out/summary.json"))["regret"], "undetermined");
}

TEST_F(ProgramTest, MisspecifiesOnIslands) {
  const nlohmann::json summary = summary_of(get_assessment_arguments("misspecify", "islands.toml"), 3);
  EXPECT_THAT(files(), IsSupersetOf({"costs.csv", "costs.png", "regret.png", "result.h5", "truth.png"}));
  EXPECT_TRUE(test::all_close({summary["opportunity_cost"], summary["rho"], summary["regret"]},
                              {0.4945911093351077, 0.7414069066334364, 0.3453609626404223}, 1e-8));
}

TEST_F(ProgramTest, InfersADensityOrThatNoneFits) {
  const std::string example = get_assessment_arguments("infer", "infer.toml");
  const nlohmann::json summary = summary_of(example, 2);
  EXPECT_THAT(files(), IsSupersetOf({"diffused.png", "ranking.csv", "residual.png", "result.h5"}));
  EXPECT_EQ(summary["verdict"], "identified");
  EXPECT_EQ(summary["best_density"], "exp(-2*x^2 - y^2)");
  EXPECT_EQ(summary["best_loss"], "1/S");
  EXPECT_NEAR(summary["gamma"], 1, 0.03);
  EXPECT_EQ(read_text_column(scratch / "out/ranking.csv", "rank").size(), 8);

  EXPECT_EQ(summary_of(example + "output.plots=false 'infer.observed=2+sin(6*x)'")["verdict"], "none fits");
  EXPECT_THAT(run(example + "infer.noise=0 -o bad").errors, HasSubstr("infer.noise is 0"));
  EXPECT_THAT(run(example + "'infer.densities=[1, x-1]' -o bad").errors,
              HasSubstr("infer.densities: entry \"x-1\""));
}

TEST_F(ProgramTest, InfersFromRastersBesideADeck) {
  fs::create_directory(scratch / "data");
  scratch.write("data/seen.txt", "1 2 3 4\n2 3 4 5\n");
  scratch.write("data/squares.txt", "1 4 9 16\n4 9 16 25\n");
  scratch.write("data/deck.toml",
                "[infer]\nobserved = 'seen.txt'\ndensities = ['1 + x', 'squares.txt', 'seen.txt']\n"
                "losses = ['1/S', '-log(S)']\n");
  const nlohmann::json summary = summary_of("infer data/deck.toml output.plots=false", 2);
  EXPECT_EQ(summary["verdict"], "tie");
  EXPECT_EQ(summary["best_density"], "squares.txt");
  EXPECT_EQ(summary["ties"], nlohmann::json::array({"seen.txt with -log(S)"}));
}

TEST_F(ProgramTest, ASweepSeesThatAListedRasterHasChanged) {
  scratch.write("seen.txt", "1 2 3 4\n2 3 4 5\n");
  scratch.write("candidate.txt", "1 4 9 16\n4 9 16 25\n");
  const std::string sweep =
      "infer infer.observed=seen.txt 'infer.densities=[1+x,candidate.txt]' 'sweep.infer.significance=[0.01]' "
      "output.plots=false";
  EXPECT_EQ(run(sweep).code, 0);
  EXPECT_EQ(run(sweep).code, 0);
  scratch.write("candidate.txt", "1 1 1 1\n2 2 2 2\n");
  EXPECT_THAT(run(sweep).errors, HasSubstr("another problem: infer.densities was"));
}

TEST_F(ProgramTest, AssessesAFormulaAtItsTime) {
  scratch.write("seen.txt", "1 2 3 4\n1 2 3 4\n");
  const std::string infer = "infer infer.observed=seen.txt 'density.formula=(x+t)^2' output.plots=false ";
  EXPECT_NEAR(summary_of(infer + "density.time=0.5")["score"], 0, 1e-20);
  EXPECT_THAT(run(get_assessment_arguments("misspecify", "plane.toml") + "density.time=inf -o bad").errors,
              HasSubstr("density.time must be finite"));
}

}  // namespace
}  // namespace equipart
