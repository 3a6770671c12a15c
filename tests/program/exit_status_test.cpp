#include "equipart/numerics/random.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using ProgramExitStatus = ProgramTest;

TEST_F(ProgramExitStatus, RejectsCommandLineKeysThatAreNotRead) {
  for (const auto& [arguments, message] :
       {std::pair{"forest model.loss=S^2", "forest reads no key of [model]"},
        {"forest forest.method=direct forest.candidates=2", "it needs forest.method=greedy"},
        {"allocate 'sweep.estimate.bandwidth=[1,2]'", "it needs density.points"}}) {
    const Outcome outcome = run(fmt::format("{} {} -o out", arguments, small_hot));
    EXPECT_EQ(outcome.code, 2) << arguments;
    EXPECT_THAT(outcome.errors, testing::HasSubstr(message));
  }
}

TEST_F(ProgramExitStatus, ReportsMultigridSolveThatDoesNotConverge) {
  const Outcome outcome =
      run("transform 'grid.cells=[96,96]' density.formula=1+9*x 'grid.mask=x<0.9' transform.outside=wall "
          "output.plots=false "
          "-o out -- -wall_pc_type none -wall_ksp_type richardson -wall_ksp_richardson_scale 1e-3");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("the multigrid solve ended with DIVERGED_ITS"));
}

TEST_F(ProgramExitStatus, LeavesStrayRowOutOfAutomaticBox) {
  std::string table = "lon,lat\n";
  Random random(1);
  for (int n = 0; n < 300; ++n) {
    const double longitude = -87.6 + 0.03 * random.normal();
    table += fmt::format("{},{}\n", longitude, 41.8 + 0.03 * random.normal());
  }
  scratch.write("clean.csv", table);
  scratch.write("stray.csv", table + "0,0\n");
  const nlohmann::json clean = summary_of("estimate density.points=clean.csv output.plots=false"),
                       stray = summary_of("estimate density.points=stray.csv output.plots=false");
  EXPECT_EQ(stray["events_outside"], 1);
  EXPECT_EQ(stray["bandwidth"], clean["bandwidth"]);
}

}  // namespace
}  // namespace equipart
