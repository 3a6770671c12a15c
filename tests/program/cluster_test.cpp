#include <fstream>

#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::Contains, testing::ElementsAre, testing::HasSubstr, testing::Not;

const std::string hamiltonian_run =
    "evolve evolve.kind=hamiltonian 'evolve.times=[0,0.02,3]' 'grid.mask=x < y + 2' " + small_hot;

class ProgramOnClusters : public ProgramTest {
 protected:
  void damage(const std::string& name, std::optional<std::streamoff> place = {}) const {
    std::fstream file(scratch / name, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(place.value_or(static_cast<std::streamoff>(fs::file_size(scratch / name) / 2)));
    file << "not these bytes";
  }
};

TEST_F(ProgramOnClusters, AStoppedRunResumesToTheSameFilesPastADamagedCheckpoint) {
  const std::string film = hamiltonian_run + " output.frames=3";
  ASSERT_EQ(run(film + " -o unbroken").code, 0);
  EXPECT_EQ(run(film + " -o out checkpoint.wall_time=0").code, 85);
  for (int again = 0; again < 3; ++again)
    EXPECT_EQ(run(film + " -o out checkpoint.wall_time=0 --resume").code, 85);
  EXPECT_THAT(files(), ElementsAre("checkpoint.h5", "checkpoint.previous.h5"));
  expect_refusal(film + " -o out", "continue with --resume");

  fs::copy(scratch / "out", scratch / "wider");
  fs::copy(scratch / "out", scratch / "lost");
  damage("out/checkpoint.h5");
  const Outcome resumed = run(film + " -o out --resume");
  EXPECT_EQ(resumed.code, 0);
  EXPECT_THAT(resumed.errors, HasSubstr("out/checkpoint.h5 is damaged"));
  for (const std::string name : {"history.csv", "frame_0000.png", "frame_0002.png"})
    EXPECT_EQ(read_file("out/" + name), read_file("unbroken/" + name)) << name;
  EXPECT_TRUE(
      test::all_close(values("out/result.h5", "momentum"), values("unbroken/result.h5", "momentum"), 0));

  EXPECT_EQ(run(film + " -o wider --resume checkpoint.every=0.01", 3).code, 0);
  EXPECT_TRUE(
      test::all_close(values("wider/result.h5", "resource"), values("unbroken/result.h5", "resource"), 1e-5));

  damage("lost/checkpoint.h5", 100);  // in the list of contents
  fs::resize_file(scratch / "lost/checkpoint.previous.h5", 100);
  expect_refusal(film + " -o lost --resume", "no checkpoint is whole");
  EXPECT_THAT(run(film + " -o lost --resume").errors, Not(HasSubstr("infinite loop")));  // from HDF5
}

TEST_F(ProgramOnClusters, ResumingAllowsALaterEndButNoOtherProblem) {
  scratch.write("p.txt", "1 2 3\n4 5 6\n");
  const std::string flow =
      "evolve output.plots=false model.loss=1/S 'model.constraints=integral(S) = 6' -o out ";
  expect_refusal(flow + "density.file=p.txt evolve.times=1 --resume", "holds no checkpoint");
  ASSERT_EQ(run(flow + "density.file=p.txt evolve.times=1").code, 0);
  fs::rename(scratch / "p.txt", scratch / "moved.txt");
  scratch.write("p.txt", "1 2 3\n4 5 7\n");

  expect_refusal(flow + "density.file=p.txt evolve.times=1 --resume", "density.file was a file of 12 bytes");
  const std::string same = flow + "density.file=moved.txt --resume ";
  expect_refusal(same + "evolve.times=1 evolve.friction=2",
                 "evolve.friction was at its default, and is now 2");
  expect_refusal(same + "evolve.times=0.5", "evolve.times ends at 0.5");
  expect_refusal(same + "'evolve.times=[0.5,2]'", "has passed without writing");
  EXPECT_EQ(run(same + "'evolve.times=[1,2]' 'model.loss=1 / S' evolve.friction=1").code, 0);
  EXPECT_THAT(values("out/result.h5", "time"), ElementsAre(1, 2));

  EXPECT_EQ(run("transform density.file=p.txt -o out --force").code, 0);
  EXPECT_THAT(files(), Not(Contains("checkpoint.h5")));
}

TEST_F(ProgramOnClusters, EachSignalSavesAndExits85) {
  for (const std::string signal : {"USR1", "TERM", "INT"}) {
    // The first checkpoint shows that the run is under way.
    const std::string script = fmt::format(
        "\"$@\" -o {0} checkpoint.every=0 & until [ -e {0}/checkpoint.h5 ] || ! kill -0 $!; do sleep 0.02; "
        "done; kill -{0} $!; wait $!",
        signal);
    scratch.write("signal.sh", script);
    const std::string line =
        fmt::format("cd '{}' && timeout 100 sh signal.sh '{}' {} evolve.friction=0 evolve.times=1e9 2>stderr",
                    (scratch / "").string(), EQUIPART_PROGRAM, hamiltonian_run);
    const int status = std::system(line.c_str());
    EXPECT_EQ(WEXITSTATUS(status), 85);
    EXPECT_THAT(read_file("stderr"), HasSubstr("stopped by SIG" + signal));
  }
}

TEST_F(ProgramOnClusters, ShortSolvesStopAndStartAgain) {
  for (const std::string command : {"allocate", "transform"}) {
    const std::string words = fmt::format("{0} {1} output.plots=false -o {0}", command, small_hot);
    EXPECT_EQ(run(words + " checkpoint.wall_time=0", 2).code, 85);
    EXPECT_EQ(run(words + " --resume").code, 0);
  }
}

TEST_F(ProgramOnClusters, AFailedWriteIsExitFourAndLeavesTheCheckpointWhole) {
  const std::string big = hamiltonian_run + " 'grid.cells=[600,600]' checkpoint.wall_time=0 -o out";
  ASSERT_EQ(run(big).code, 85);
  const std::string before = read_file("out/checkpoint.h5");
  const Outcome refused =
      run(big + " --resume", 1, fmt::format("ulimit -f {} &&", (before.size() - 4096) / 512));
  EXPECT_EQ(refused.code, 4) << refused.errors;
  EXPECT_THAT(refused.errors, HasSubstr("cannot be written"));
  EXPECT_TRUE(read_file("out/checkpoint.h5") == before);
  EXPECT_THAT(files(), ElementsAre("checkpoint.h5"));
}

TEST_F(ProgramOnClusters, AFailureOnOneRankEndsAllWithItsMessage) {
  scratch.write("p.txt", "1 2\n3 4\n");
  fs::create_directory(scratch / "elsewhere");
  const std::string words = "transform density.file=p.txt -o out";
  const Outcome outcome = run(fmt::format("{} : -n 1 -wdir '{}' '{}' {}", words,
                                          (scratch / "elsewhere").string(), EQUIPART_PROGRAM, words),
                              2);
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("p.txt: there is no such file"));
}

TEST_F(ProgramOnClusters, ADryRunIsADeckAndWritesNothing) {
  const Outcome plan = run("evolve --dry-run --ranks 64 -o out " + small_hot + " 'grid.cells=[16384,16384]'");
  EXPECT_THAT(plan.output, HasSubstr("# ranks: 64, split 4 x 16, with up to 4096 x 1024 cells each"));
  EXPECT_THAT(plan.output, HasSubstr("# disk: 12.00 GiB of results"));
  EXPECT_FALSE(fs::exists(scratch / "out"));
  scratch.write("plan.toml", plan.output);
  EXPECT_EQ(run("evolve plan.toml 'grid.cells=[8,8]' output.plots=false").code, 0);
  expect_refusal("evolve plan.toml --dry-run 'model.loss=1/(S'", "expected )");
}

TEST_F(ProgramOnClusters, ASweepRunsEachMemberOnceAndCollectsThem) {
  scratch.write("sweep.toml", R"toml(
    grid.cells = [12, 10]
    density.formula = "1 + x"
    model.constraints = "integral(S) = 1"
    output.plots = false
    [sweep]
    "model.loss" = ["1/S", "-log(S)"]
    model.upper = [3, 0.5]
    seeds = [1, 2]
  )toml");
  EXPECT_THAT(run("allocate sweep.toml --dry-run").output, HasSubstr("# members: 8;"));
  EXPECT_THAT(run("allocate sweep.toml -o out sweep.member=4").output,
              HasSubstr("1 of 8 members are finished"));

  const Outcome rest = run("allocate sweep.toml -o out", 3);
  EXPECT_EQ(rest.code, 2);  // an upper bound of 0.5 leaves no room
  EXPECT_THAT(rest.output, testing::AllOf(HasSubstr("member 5 finished"), Not(HasSubstr("member 4")),
                                          HasSubstr("4 of 8")));
  const std::string table = read_file("out/sweep.csv");
  EXPECT_THAT(table,
              testing::StartsWith("member,folder,model.loss,model.upper,random.seed,status,message,ranks,"));
  EXPECT_THAT(table, testing::AllOf(HasSubstr(R"csv("'-log(S)",3,1,"converged")csv"),
                                    HasSubstr(R"("1/S",0.5,2,"failed","model: )")));

  const Outcome grown = run("allocate sweep.toml -o out 'sweep.model.upper=[4,3]' sweep.ranks=2", 2);
  EXPECT_EQ(grown.code, 0);
  EXPECT_THAT(grown.output, testing::AllOf(HasSubstr("member 0 finished"), Not(HasSubstr("member 2")),
                                           HasSubstr("8 of 8")));
  expect_refusal("allocate sweep.toml -o out density.formula=2+x", "density.formula was 1+x, and is now 2+x");
  expect_refusal("allocate sweep.toml 'sweep.model.los=[1]'", "the nearest is model.loss");
}

TEST_F(ProgramOnClusters, AStoppedSweepGoesOnWhenRunAgain) {
  const std::string sweep = hamiltonian_run + " output.plots=false 'sweep.evolve.friction=[1,2]' -o out";
  EXPECT_EQ(run(sweep + " checkpoint.wall_time=0", 2).code, 85);
  EXPECT_THAT(read_file("out/sweep.csv"), HasSubstr("stopped"));
  EXPECT_THAT(run(sweep).output, HasSubstr("2 of 2"));
}

}  // namespace
}  // namespace equipart
