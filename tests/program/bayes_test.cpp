#include <cmath>

#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr, testing::IsSupersetOf;

std::string get_bayes_arguments(const char* command, const char* name) {
  return fmt::format("{} '{}' ", command, (source_folder / "input/bayes" / name).string());
}

TEST_F(ProgramTest, UpdatesCategoriesAndAllocatesForThem) {
  const std::string faults = get_bayes_arguments("estimate", "faults.toml");
  summary_of(faults, 3);
  EXPECT_THAT(test::read_text(scratch / "out/posterior.csv"), HasSubstr("\n\"seal\",2.5,0.5,2,0.151515"));
  fs::rename(scratch / "out", scratch / "belief");
  summary_of(
      "allocate density.file=belief/result.h5 model.loss=1/S 'model.constraints=[\"integral(S) = 10\"]'");
  EXPECT_TRUE(test::all_close(values("out/result.h5", "resource"),
                              {3.0623416807294124, 2.1654025687539766, 1.976733054976974, 2.7955226955396375},
                              1e-10));

  EXPECT_EQ(summary_of(faults + "'bayes.categories=[pump,seal]' bayes.prior=1")["events_outside"], 2);
  EXPECT_THAT(run(faults + "'bayes.prior_counts=[1,2]' -o bad").errors,
              HasSubstr("bayes.prior_counts: it has 2 entries"));
}

TEST_F(ProgramTest, FiltersEventsAndResumesOnOtherRanks) {
  const std::string sparks = get_bayes_arguments("estimate", "sparks.toml");
  const nlohmann::json fitted = summary_of(sparks);
  EXPECT_THAT(files(),
              IsSupersetOf({"density.png", "history.csv", "history.png", "posterior.csv", "posterior.png"}));
  EXPECT_TRUE(test::all_close(fitted["posterior_mean"], {0.35, 0.6, 0.12}, 0, 0.03));
  EXPECT_EQ(fitted["events_outside"], 1);
  const std::vector<double> whole = values("out/result.h5", "density");

  EXPECT_EQ(run(sparks + "checkpoint.wall_time=1e-3 -o parts", 2).code, 85);
  EXPECT_EQ(run(sparks + "-o parts --resume", 3).code, 0);
  EXPECT_TRUE(test::all_close(values("parts/result.h5", "density"), whole, 1e-7));

  const nlohmann::json counted = summary_of(sparks + "estimate.method=dirichlet", 2);
  EXPECT_EQ(counted["events_outside"], 1);
  EXPECT_LT(counted["log_evidence"], fitted["log_evidence"]);

  const nlohmann::json front = summary_of(get_bayes_arguments("estimate", "front.toml"), 2);
  EXPECT_NEAR(front["posterior_mean"][0], 6.7, 0.5);
  EXPECT_NEAR(front["posterior_mean"][1], 0.6, 0.12);
}

TEST_F(ProgramTest, ResumesOnlineAllocationWithMoreEvents) {
  const std::string online = get_bayes_arguments("evolve", "online.toml");
  const nlohmann::json whole = summary_of(online);
  EXPECT_EQ(whole["events_outside"], 1);
  EXPECT_LT(whole["expected_regret"], 0.3);  // a uniform resource has 0.65
  EXPECT_THAT(test::read_text(scratch / "out/history.csv"),
              HasSubstr(",events,event_loss,regret,expected_regret\n"));

  const std::string all = test::read_text(source_folder / "input/bayes/sparks.csv");
  const std::string growing = online + "evolve.events=log.csv -o parts ";
  scratch.write("log.csv", all.substr(0, all.find("\n8.") + 1));
  ASSERT_EQ(run(growing + "'evolve.times=[8]'", 2).code, 0);

  std::string changed = all;
  changed.insert(changed.find('\n', changed.find("\n3.") + 1), "1");
  scratch.write("log.csv", changed);
  EXPECT_THAT(run(growing + "--resume").errors, HasSubstr("some of them have changed"));
  scratch.write("log.csv", all + "7.5,0.5,0.5\n");
  EXPECT_THAT(run(growing + "--resume", 2).errors, HasSubstr("the table now has"));

  scratch.write("log.csv", all);
  ASSERT_EQ(run(growing + "--resume", 3).code, 0);
  EXPECT_TRUE(
      test::all_close(values("parts/result.h5", "resource"), values("out/result.h5", "resource"), 1e-9));
  const auto parts = nlohmann::json::parse(test::read_text(scratch / "parts/summary.json"));
  EXPECT_NEAR(parts["regret"], whole["regret"], 1e-7);
  EXPECT_EQ(parts["steps"], whole["steps"]);
}

}  // namespace
}  // namespace equipart
