#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr;

TEST_F(ProgramTest, EveryExampleDeckRunsThroughEveryCommand) {
  for (const auto& deck : fs::directory_iterator(source_folder / "input")) {
    if (deck.is_directory()) continue;  // those are for one command each
    for (const char* command : {"allocate", "transform", "evolve"}) {
      EXPECT_EQ(summary_of(fmt::format("{} '{}'", command, deck.path().string()))["status"], "converged");
    }
  }
}

TEST_F(ProgramTest, WritesTheNamedOutputs) {
  const nlohmann::json map = summary_of("transform " + small_hot, 2);
  EXPECT_THAT(files(), ElementsAre("density.png", "invariant.png", "map.png", "resource.png", "result.h5",
                                   "result.xdmf", "summary.json"));
  EXPECT_THAT(shape("map_y"), ElementsAre(31, 41));
  EXPECT_THAT(test::read_text(scratch / "out/map.png"), testing::StartsWith("\x89PNG"));
  EXPECT_EQ(map["ranks"], 2);
  EXPECT_EQ(map["folded_cells"], 0);
  EXPECT_LT(map["cell_error"], 0.01);
  EXPECT_LT(map["invariant_error"], 0.01);
  EXPECT_GT(map["seconds"]["total"], map["seconds"]["solve"]);

  const nlohmann::json flow = summary_of("evolve output.plots=false " + small_hot, 3);
  EXPECT_THAT(files(),
              ElementsAre("checkpoint.h5", "history.csv", "result.h5", "result.xdmf", "summary.json"));
  EXPECT_THAT(shape("resource"), ElementsAre(5, 30, 40));
  EXPECT_THAT(test::read_text(scratch / "out/history.csv"), testing::StartsWith("step,time,cost,"));
  EXPECT_NEAR(flow["cost"], map["cost"], 1e-8);
  EXPECT_NEAR(flow["multipliers"][0], map["multipliers"][0], 1e-6);
}

TEST_F(ProgramTest, WritesMomentumChangingDensityAndFrames) {
  const std::string swing =
      "evolve evolve.kind=hamiltonian 'density.formula=2+sin(x-t)' 'evolve.times=[0,1,1.5]' " + small_hot;
  summary_of(swing + " output.frames=7");
  summary_of(swing + " output.frames=3", 2);
  EXPECT_THAT(files(), ElementsAre("checkpoint.h5", "density.png", "frame_0000.png", "frame_0001.png",
                                   "frame_0002.png", "history.csv", "history.png", "momentum.png",
                                   "resource.png", "result.h5", "result.xdmf", "summary.json"));
  EXPECT_THAT(shape("momentum"), ElementsAre(3, 30, 40));
  EXPECT_THAT(test::read_text(scratch / "out/history.csv"),
              testing::StartsWith("step,time,cost,transport_cost,energy,drift_1,distance\n0,0,"));

  // That result holds a time series of p, which both kinds of reader take.
  fs::copy_file(scratch / "out/result.h5", scratch / "series.nc");
  fs::rename(scratch / "out", scratch / "first");
  const double cost = summary_of("allocate 'density.formula=2+sin(x-t)' density.time=1 " + small_hot)["cost"];
  for (const char* file : {"first/result.h5", "series.nc density.dataset=density"}) {
    const std::string series = fmt::format("density.file={} {}", file, small_hot);
    EXPECT_NEAR(
        summary_of(
            "evolve evolve.kind=hamiltonian evolve.alpha=1 density.time=0.25 evolve.times=0.75 " + series,
            3)["cost"],
        cost, 1e-9);
    EXPECT_THAT(run("evolve -o late " + series).errors,
                HasSubstr("its times run from 0 to 1.5, but the run needs 0 to 1000"));
  }
}

TEST_F(ProgramTest, AFailedStepWritesTheLastGoodState) {
  const Outcome outcome = run(
      "evolve evolve.kind=hamiltonian 'model.loss=-S^4' 'model.constraints=[]' 'evolve.times=[0.1,50,60]' "
      "density.formula=x grid.cells=6 -o out",
      2);
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("S changes fastest at x = 0.91666667"));
  EXPECT_THAT(shape("resource"), ElementsAre(2, 6));
}

TEST_F(ProgramTest, TheStoredDeckAndDensityRepeatTheRun) {
  const double cost = summary_of("allocate 'grid.mask=x < y' model.upper=3 " + small_hot)["cost"];
  scratch.write("again.toml", hdf5::read_text(result(), "deck").value_or(""));
  EXPECT_THAT(hdf5::read_numbers(result(), "format_version"), testing::Optional(ElementsAre(1)));

  EXPECT_EQ(summary_of("allocate again.toml")["cost"], cost);
  fs::copy(scratch / "out/result.h5", scratch / "stored.h5");
  EXPECT_NEAR(summary_of("allocate again.toml grid.mask=1 density.file=stored.h5", 2)["cost"], cost, 1e-10);
}

TEST_F(ProgramTest, BadInputGivesOneMessageExitTwoAndNoOutput) {
  scratch.write("negative.txt", "1 2 3\n4 5 6\n7 8 -9\n");
  scratch.write("broken.tif", "II*");
  const std::vector<std::array<std::string, 2>> cases{
      {"allocate model.los=S", "the nearest is model.loss"},
      {"transform 'density.formula=exp(x'", "expected )"},
      {"transform density.formula=2.9-y", "the density is -"},
      {"evolve density.file=negative.txt", "negative.txt: the density is -9 at x = 2.5, y = 0.5"},
      {"allocate density.formula=0", "zero everywhere"},
      {"allocate model.upper=0.5", "infeasible"},
      {"evolve model.lower=2", "infeasible"},
      {"evolve evolve.initial=2", "that integral is 18"},
      {"transform density.file=broken.tif", "cannot be read as a raster"},
      {"transform 'grid.cells=[1e9,1e9,1e9]' 'grid.upper=[1,1,1]'", "indices"},
      {"evolve 'evolve.times=[2,1]'", "ascend"},
      {"evolve 'evolve.velocity=[x,0]'", "crosses the wall at x = 3"},
      {"evolve evolve.kind=least-cost evolve.steps=9999", "steps"},
      {"solve", "unknown command solve"},
      {"allocate --fast", "unknown option --fast"},
  };
  for (const int ranks : {1, 3}) {
    for (const auto& [arguments, message] : cases) {
      const Outcome outcome = run(
          fmt::format("{} '{}' -o new/out", arguments, (source_folder / "input/hot.toml").string()), ranks);
      EXPECT_EQ(outcome.code, 2) << arguments;
      EXPECT_THAT(outcome.errors, HasSubstr(message));
      EXPECT_EQ(outcome.errors.find("equipart: "), outcome.errors.rfind("equipart: ")) << outcome.errors;
      EXPECT_FALSE(fs::exists(scratch / "new")) << arguments;
    }
  }
}

TEST_F(ProgramTest, RefusesAGridPastItsRanksOrItsMemory) {
  const Outcome crowded = run("transform density.formula=1 'grid.cells=[2,2]'", 3);
  EXPECT_EQ(crowded.code, 2);
  EXPECT_THAT(crowded.errors, HasSubstr("cannot be split over 3 ranks; 2 would work"));

  const Outcome large =
      run("transform density.formula=1 'grid.cells=[20000,20000]'", 1, "ulimit -v 4000000 &&");
  EXPECT_EQ(large.code, 2);
  EXPECT_THAT(large.errors, HasSubstr("GiB of memory"));

  const Outcome long_path =
      run(fmt::format("evolve evolve.kind=least-cost evolve.steps=2000 {} 'grid.cells=[900,900]'", small_hot),
          1, "ulimit -v 4000000 &&");
  EXPECT_EQ(long_path.code, 2);
  EXPECT_THAT(long_path.errors, HasSubstr("a least-cost path of 2000 steps"));
}

TEST_F(ProgramTest, NeverOverwritesWithoutForceNorAnInput) {
  summary_of("allocate " + small_hot);
  const std::string before = test::read_text(scratch / "out/summary.json");
  EXPECT_EQ(run("transform -o out " + small_hot, 2).code, 2);
  EXPECT_EQ(run("transform -o out --force model.upper=0.1 " + small_hot).code, 2);
  EXPECT_EQ(test::read_text(scratch / "out/summary.json"), before);

  scratch.write("density.tif", "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n6\n");
  EXPECT_THAT(run("transform density.file=density.tif -o . --force").errors, HasSubstr("is an input"));
  EXPECT_THAT(test::read_text(scratch / "density.tif"), HasSubstr("ncols"));
}

TEST_F(ProgramTest, AnUnwritableFolderIsExitFourAndAShortfallExitThree) {
  scratch.write("file", "");
  EXPECT_EQ(run("allocate -o file/out " + small_hot, 2).code, 4);

  const Outcome stopped = run(fmt::format("evolve -o out {} -- -ts_max_steps 3", small_hot), 2);
  EXPECT_EQ(stopped.code, 3);
  EXPECT_THAT(stopped.errors, HasSubstr("-ts_max_steps"));
  EXPECT_THAT(test::read_text(scratch / "out/summary.json"), HasSubstr("not converged"));
}

TEST_F(ProgramTest, HelpAndTheReferencePageComeFromTheSchema) {
  EXPECT_THAT(run("evolve --help").output, HasSubstr("evolve.friction"));
  EXPECT_THAT(run("allocate --help").output, testing::Not(HasSubstr("evolve.friction")));
  EXPECT_EQ(run("--reference").output, test::read_text(source_folder / "docs/keys.md"));
  EXPECT_EQ(run("allocate --quiet " + small_hot).output, "");
}

}  // namespace
}  // namespace equipart
