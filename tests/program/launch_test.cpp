#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr, testing::Not;

const std::string short_flow =
    "evolve grid.cells=8 density.formula=0.1+x model.loss=1/S 'model.constraints=integral(S) = 1' "
    "evolve.times=2 output.plots=false ";

using ProgramLaunch = ProgramTest;

TEST_F(ProgramLaunch, ConcurrentSerialRunsAllSucceedSilently) {
  scratch.write("density.asc", "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n3 4\n");
  const Outcome outcome =
      run_shell(R"(mkdir temporary && seq 32 | TMPDIR=$PWD/temporary xargs -P 8 -I N "$equipart" transform \
      density.file=density.asc density.kind=count output.plots=false --quiet -o out/N && ls out/*/density.tif | wc -l)");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(outcome.output, "32\n");
  EXPECT_EQ(outcome.errors, "");
  EXPECT_TRUE(fs::is_empty(scratch / "temporary"));
}

TEST_F(ProgramLaunch, NamesTheLauncherOfAnotherMpi) {
  const Outcome outcome = run(short_flow, 1, "PMI_SIZE=4");
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("the launcher started 4 processes, but MPI has 1 rank"));
}

TEST_F(ProgramLaunch, EndsSilentlyWhenItsOutputPipeIsClosed) {
  const Outcome outcome = run_shell(
      R"({ until [ -e closed ]; do sleep 0.01; done; "$equipart" --reference; } | { exec <&-; touch closed; })");
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(ProgramLaunch, RecordsPetscOptionsAndNamesAnUnusedOne) {
  const Outcome outcome = run(short_flow + "-o out -- -ts_type rk -ts_tpye bdf -options_left 0", 2);

  EXPECT_THAT(outcome.errors, testing::AllOf(HasSubstr("the PETSc option -ts_tpye was not used"),
                                             Not(HasSubstr("-ts_type")), Not(HasSubstr("-options_left"))));
  EXPECT_THAT(read_json("out/summary.json").value("petsc_options", ""), HasSubstr("-ts_type rk"));
  EXPECT_THAT(hdf5::read_text(result(), "petsc_options").value_or(""), HasSubstr("-ts_type rk"));
  EXPECT_THAT(hdf5::read_text(result(), "deck").value_or(""), HasSubstr("-ts_type rk"));
}

TEST_F(ProgramLaunch, ChecksADeckWithoutStartingMpi) {
  const std::string broken_mpi = "OMPI_MCA_pml=absent MPIR_CVAR_CH4_NETMOD=absent",
                    sweep = short_flow + "'sweep.seeds=[1,2,3]' sweep.ranks=4 --check ";
  const Outcome outcome = run(sweep, 1, broken_mpi);
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("# members: 3;"));
  expect_refusal(sweep + "'model.loss=1/(S'", "expected )");
  expect_refusal(sweep + "model.upper=absent.tif", "absent.tif: there is no such file");
}

TEST_F(ProgramLaunch, AStopSaysWhetherWorkWasSaved) {
  const std::string options = " output.plots=false checkpoint.wall_time=0 " + small_hot;
  const Outcome allocation = run("allocate -o optimum" + options);
  EXPECT_EQ(allocation.code, 85);
  EXPECT_THAT(allocation.errors,
              testing::AllOf(HasSubstr("no work was saved"), Not(HasSubstr("continue with --resume"))));
  EXPECT_THAT(run("transform -o map" + options).errors,
              HasSubstr("with a checkpoint in map; continue with --resume"));
}

TEST_F(ProgramLaunch, TransformResumesWithItsSnapshots) {
  const std::string transform =
      "transform 'grid.cells=[20,12]' density.formula=0.1+x*y 'transform.times=[0,1e-4,0.01]' "
      "output.plots=false ";
  ASSERT_EQ(run(transform + "-o unbroken").code, 0);
  EXPECT_EQ(run(transform + "-o out checkpoint.wall_time=0").code, 85);
  EXPECT_EQ(run(transform + "-o out checkpoint.wall_time=0 --resume").code, 85);
  EXPECT_EQ(run(transform + "-o out --resume").code, 0);
  EXPECT_TRUE(read_file("out/result.h5") == read_file("unbroken/result.h5"));
}

/// The parameter is a command with its arguments. One rank loads the baseline build of the solvers.
class MixedLevels : public ProgramTest, public testing::WithParamInterface<const char*> {};

TEST_P(MixedLevels, GiveTheResultOfAUniformJob) {
  fs::create_directory_symlink(source_folder / "input", scratch / "input");
  const std::string arguments = fmt::format("{} output.plots=false --quiet", GetParam());
  if (arguments.starts_with("warp")) run("transform " + small_hot + " output.plots=false -o map");
  scratch.write("points.csv", "x,y\n0.5,0.5\n");
  ASSERT_EQ(run(arguments + " -o uniform", 2).code, 0);

  const Outcome mixed = run_shell(fmt::format(
      R"(timeout 60 {0} 1 "$equipart" {1} -o mixed : -n 1 env GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$equipart" {1} -o mixed)",
      EQUIPART_LAUNCHER, arguments));

  ASSERT_EQ(mixed.code, 0) << mixed.errors;
  const nlohmann::json expected = read_json("uniform/summary.json"), actual = read_json("mixed/summary.json");
  int compared_count = 0;
  for (const char* name : {"cost", "cell_error", "yield", "log_evidence", "density_total", "points",
                           "regions", "regret", "measure"}) {
    if (!expected.contains(name) || !expected[name].is_number()) continue;
    EXPECT_TRUE(test::all_close({actual[name].get<double>()}, {expected[name].get<double>()}, 1e-6, 1e-7))
        << name;
    ++compared_count;
  }
  EXPECT_GT(compared_count, 0) << expected.dump();
}

INSTANTIATE_TEST_SUITE_P(
    Program, MixedLevels,
    testing::Values(
        "allocate input/two_budgets.toml",
        "transform input/hot.toml 'grid.cells=[130,110]' transform.tolerance=0.001",
        "transform 'grid.cells=[40,40]' density.formula=0.1+x 'grid.mask=x<y+0.5' transform.outside=wall",
        "evolve input/hot.toml 'grid.cells=[24,20]'",
        "evolve input/swing.toml 'grid.cells=[24,20]' evolve.times=2",
        "evolve input/stirred.toml 'grid.cells=[24,20]' evolve.times=0.5",
        "warp warp.map=map warp.input=points.csv", "cartogram input/cartogram/provinces.toml",
        "forest input/hot.toml 'grid.cells=[64,64]' forest.method=direct",
        "place density.points=input/tutorial/cities.csv density.weight=population place.count=100",
        "place input/place/lake.toml", "network input/network/signal.toml",
        "network input/network/upgrade.toml", "fit input/fit/path.toml", "estimate input/bayes/front.toml",
        "estimate input/estimate/figure_2_3.toml",
        "misspecify input/hot.toml 'grid.cells=[24,20]' misspecify.truth=1+x",
        "infer input/assessment/infer.toml"));

}  // namespace
}  // namespace equipart
