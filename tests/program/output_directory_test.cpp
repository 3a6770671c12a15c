#include "io/directory_lock.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr, testing::Not;

const std::string tiny_model = "output.plots=false model.loss=1/S 'model.constraints=integral(S) = 1' ";
const std::string tiny_allocation = "allocate grid.cells=8 density.formula=1+x " + tiny_model;
const std::string tiny_transform = "transform 'grid.cells=[8,8]' output.plots=false ";
const std::string tiny_flow = "evolve grid.cells=8 evolve.times=100 " + tiny_model;

using ProgramOutputDirectory = ProgramTest;

TEST_F(ProgramOutputDirectory, ForceKeepsAnEarlierResultThatIsAnInput) {
  scratch.write("points.csv", "x,y\n0.5,0.5\n");
  ASSERT_EQ(run(tiny_transform + "density.formula=1+x -o map").code, 0);
  const std::string map = read_file("map/result.h5");

  for (const char* option : {"", "--force"})
    expect_refusal(fmt::format("warp warp.map=map warp.input=points.csv -o map {}", option),
                   "map/result.h5 is an input");
  fs::create_symlink("map/result.h5", scratch / "link.h5");
  expect_refusal("allocate density.file=link.h5 -o map --force " + tiny_model, "is an input");

  EXPECT_TRUE(read_file("map/result.h5") == map);
}

TEST_F(ProgramOutputDirectory, ForceKeepsFilesThatNoRunWrote) {
  fs::create_directory(scratch / "out");
  for (const std::string name : {"out/density.png", "out/summary.json", "out/checkpoint.h5"}) {
    scratch.write(name, "{}");
    expect_refusal(tiny_allocation + "-o out --force", name + " exists, but no run wrote it");
    EXPECT_EQ(read_file(name), "{}");
    fs::remove(scratch / name);
  }
  // Another program's HDF5 file, under the name of a checkpoint.
  ASSERT_EQ(run(tiny_allocation + "-o other").code, 0);
  fs::copy(scratch / "other/result.h5", scratch / "out/checkpoint.h5");
  expect_refusal(tiny_allocation + "-o out --force", "no run wrote it");
}

TEST_F(ProgramOutputDirectory, ForceKeepsAResultThatWasEdited) {
  ASSERT_EQ(run(tiny_flow + "density.formula=1+x -o out").code, 0);
  const std::string edited = read_file("out/history.csv") + "a remark\n";
  scratch.write("out/history.csv", edited);

  expect_refusal(tiny_flow + "density.formula=2+x -o out --force", "history.csv exists, but");
  EXPECT_EQ(run(tiny_allocation + "-o out --force").code, 0);  // which writes no history

  EXPECT_EQ(read_file("out/history.csv"), edited);
  EXPECT_THAT(files(), testing::ElementsAre("history.csv", "result.h5", "result.xdmf", "summary.json"));
}

TEST_F(ProgramOutputDirectory, KeepsAFileThatAppearsDuringTheRun) {
  // Saving after each step makes the run last far longer than the script takes to suspend it.
  const Outcome outcome = run_shell(fmt::format(
      R"("$equipart" {} 'grid.cells=[300,300]' 'density.formula=exp(-9*x)' -o out checkpoint.every=0 &
         until [ -e out/.equipart-partial ] || ! kill -0 $!; do sleep 0.001; done
         kill -STOP $!; echo mine > out/history.csv; kill -CONT $!; wait $!)",
      tiny_flow));

  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_EQ(read_file("out/history.csv.~1~"), "mine\n");
  EXPECT_THAT(read_file("out/history.csv"), HasSubstr("cost"));
}

TEST_F(ProgramOutputDirectory, ResumesAForcedRunThatWasKilledBeforeItsFirstCheckpoint) {
  ASSERT_EQ(run(tiny_flow + "density.formula=1+x -o out").code, 0);
  const std::string endless =
      tiny_flow + "density.formula=2+x evolve.kind=hamiltonian evolve.friction=0 -o out ";
  const std::string summary = read_file("out/summary.json");

  run_shell(fmt::format(R"("$equipart" {} evolve.times=1e9 --force &
      until [ -e out/.equipart-partial/.forced ] || ! kill -0 $!; do sleep 0.01; done; kill -KILL $!; wait $!)",
                        endless));
  EXPECT_EQ(read_file("out/summary.json"), summary);
  const Outcome resumed = run(endless + "evolve.times=1 --resume");

  EXPECT_EQ(resumed.code, 0) << resumed.errors;
  EXPECT_THAT(resumed.errors, HasSubstr("starts again"));
  EXPECT_NE(read_file("out/summary.json"), summary);
}

TEST_F(ProgramOutputDirectory, ReplacesTheFilesOfAnInterruptedCommit) {
  ASSERT_EQ(run(tiny_allocation + "-o out").code, 0);
  fs::remove(scratch / "out/summary.json");
  scratch.write("out/.equipart-journal", "result.h5\nresult.xdmf\nsummary.json\n");

  EXPECT_EQ(run(tiny_allocation + "-o out --resume").code, 0);
  EXPECT_THAT(files(), testing::ElementsAre("result.h5", "result.xdmf", "summary.json"));
}

TEST_F(ProgramOutputDirectory, IsLockedWhileAnotherRunHoldsIt) {
  fs::create_directory(scratch / "out");
  const DirectoryLock lock(scratch / "out");
  const Outcome outcome = run(tiny_allocation + "-o out");
  EXPECT_EQ(outcome.code, 4);
  EXPECT_THAT(outcome.errors, HasSubstr("another run is writing to out"));
  EXPECT_TRUE(lock.is_held());
}

using ProgramSweep = ProgramTest;

TEST_F(ProgramSweep, KeepsTablesThatNoSweepWrote) {
  const std::string points = "x,y\n0,0\n1,0\n0,1\n1,1\n";
  scratch.write("means.csv", points);
  const std::string place = "place density.points=means.csv place.count=2 'sweep.seeds=[1,2]' -o . ";
  expect_refusal(place + "--force", "means.csv is an input");
  EXPECT_EQ(read_file("means.csv"), points);

  for (const std::string name : {"sweep.csv", "forests.png"}) {
    scratch.write(name, "my own file");
    expect_refusal("forest 'grid.cells=[8,8]' density.formula=1 'sweep.forest.candidates=[1,2]' -o . --force",
                   name + " exists, but no run wrote it");
    EXPECT_EQ(read_file(name), "my own file");
    fs::remove(scratch / name);
  }
}

TEST_F(ProgramSweep, ExitCodeCoversMembersThatFinishedEarlier) {
  const std::string sweep = "allocate grid.cells=200 density.formula=1+x " + tiny_model +
                            "'model.loss=1/S-(S>2)' 'sweep.model.lower=[0]' -o out";
  EXPECT_EQ(run(sweep).code, 3);
  const Outcome repeated = run(sweep);
  EXPECT_EQ(repeated.code, 3);
  EXPECT_THAT(repeated.errors, HasSubstr("member 0: not converged"));
  EXPECT_THAT(repeated.output, Not(HasSubstr("member 0 finished")));
}

// The steady cost of L = 1/S with a budget of 1 is (integral of sqrt p)^2.
TEST_F(ProgramSweep, InterruptedForceLeavesOneProblemAndResumes) {
  const std::string sweep = tiny_flow + "'sweep.seeds=[1,2,3]' -o out ";
  const auto count_summaries = [&] { return std::stoi(run_shell("ls out/*/summary.json | wc -l").output); };
  ASSERT_EQ(run(sweep + "'density.formula=exp(-9*x)'").code, 0);

  EXPECT_EQ(run(sweep + "'density.formula=1+' --force").code, 2);
  EXPECT_EQ(count_summaries(), 3);
  const Outcome stopped = run(sweep + "density.formula=1+x --force checkpoint.wall_time=0");
  EXPECT_EQ(stopped.code, 85);
  EXPECT_THAT(stopped.errors, HasSubstr("the sweep has stopped; continue with --resume"));
  EXPECT_EQ(count_summaries(), 0);
  EXPECT_THAT(read_file("out/sweep.csv"), Not(HasSubstr("converged")));
  EXPECT_FALSE(fs::exists(scratch / "out/means.csv"));

  EXPECT_EQ(run(sweep + "density.formula=1+x --resume", 2).code, 0);
  double root_integral = 0;
  for (int cell = 0; cell < 8; ++cell) root_integral += std::sqrt((1 + (cell + 0.5) / 8) / 1.5) / 8;
  for (const auto& entry : fs::directory_iterator(scratch / "out")) {
    if (entry.is_directory()) {
      EXPECT_NEAR(read_json(entry.path() / "summary.json")["cost"].get<double>(),
                  root_integral * root_integral, 1e-6);
    }
  }
  EXPECT_EQ(count_summaries(), 3);
  EXPECT_EQ(run_shell("find out -name '.equipart*'").output, "");
}

TEST_F(ProgramSweep, ForcedArrayTaskMarksTheOtherMembersAsWaiting) {
  const std::string sweep = tiny_allocation + "'sweep.seeds=[1,2,3,4,5]' -o out ";
  ASSERT_EQ(run(sweep).code, 0);

  const Outcome task = run(sweep + "density.formula=2+x sweep.member=1 sweep.stride=2 --force");

  EXPECT_THAT(task.output, testing::AllOf(HasSubstr("member 1 finished"), HasSubstr("member 3 finished"),
                                          HasSubstr("2 of 5")));
  EXPECT_EQ(run_shell("grep -c waiting out/sweep.csv").output, "3\n");
  EXPECT_FALSE(fs::exists(scratch / "out/means.csv"));
}

TEST_F(ProgramSweep, RefusesMembersWhoseMapDirectoryHasChanged) {
  scratch.write("points.csv", "x,y\n0.5,0.5\n");
  const std::string sweep =
      "warp warp.map=map warp.input=points.csv 'sweep.warp.share=[1]' output.plots=false -o map/frames";
  ASSERT_EQ(run(tiny_transform + "density.formula=1+9*x -o map").code, 0);
  ASSERT_EQ(run(sweep).code, 0);
  EXPECT_EQ(run(sweep).code, 0);

  ASSERT_EQ(run(tiny_transform + "density.formula=1+9*y -o map --force").code, 0);
  expect_refusal(sweep, "warp.map was a file of");
}

}  // namespace
}  // namespace equipart
