#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

class ProgramNetwork : public ProgramTest {
 protected:
  static std::string deck(const char* name) {
    return fmt::format("network '{}'", (source_folder / "input/network" / name).string());
  }
  std::string output(const char* name) const { return test::read_text(scratch / "out" / name); }
};

TEST_F(ProgramNetwork, RunsItsDecks) {
  const auto annealed =
      summary_of(deck("figure_3_1.toml") + " 'network.size=[20,20]' network.budget=1000", 2);
  EXPECT_LT(annealed["excess_cost"], 1e-5);
  EXPECT_NEAR(annealed["degree_law_error"], 0.2, 0.05);
  EXPECT_THAT(files(),
              testing::IsSupersetOf({"degree.png", "history.png", "network.png", "network.graphml"}));

  const double cost = summary_of(deck("signal.toml"))["cost"];
  EXPECT_THAT(output("edges.csv"), testing::StartsWith("source,target,weight,resource,length\nDam,Mill,"));
  // The nine edges have equal p, so the general model's cost is a ninth of the sum.
  EXPECT_NEAR(summary_of(deck("signal.toml") + " network.model=general network.loss=9*w/T", 3)["cost"], cost,
              1e-9);

  EXPECT_NEAR(summary_of(deck("upgrade.toml"), 2)["spent"][0], 20, 1e-7);
  EXPECT_THAT(output("nodes_in_time.csv"), HasSubstr("\nIsland,2,"));
}

TEST_F(ProgramNetwork, ReportsWhatItDidToTheGraph) {
  scratch.write("a.csv", "source,target,p,length\na,b,1,5\nb,a,2,3\nb,b,9,1\nc,d,1,1\n");
  const auto summary = summary_of("network network.file=a.csv network.model=nodes", 2);
  EXPECT_EQ(summary["edges"], 2);
  EXPECT_EQ(summary["components"], 2);
  EXPECT_EQ(summary["parallel_edges_merged"], 1);
  EXPECT_EQ(summary["loops_dropped"], 1);
  EXPECT_EQ(output("edges.csv"), "source,target,weight,length\na,b,0.75,3\nc,d,0.25,1\n");
}

TEST_F(ProgramNetwork, TakesAColumnCalledWBeforeThePathWeights) {
  scratch.write("a.csv", "source,target,w\na,b,1\nb,c,9\n");
  EXPECT_NEAR(
      summary_of(
          "network network.file=a.csv network.model=general network.loss=w/T network.budget=4")["cost"],
      2, 1e-9);
}

TEST_F(ProgramNetwork, CountsEdgesOnTheDefaultLowerBound) {
  scratch.write("a.csv", "source,target\na,b\nb,c\n");
  scratch.write("n.csv", "node,p\na,1\nb,0\nc,0\n");
  EXPECT_EQ(summary_of("network network.file=a.csv network.nodes=n.csv")["share_at_lower"], 0.5);
}

TEST_F(ProgramNetwork, NamesWhatIsWrong) {
  scratch.write("a.csv", "source,target,length\na,b,1\nb,c,0\n");
  scratch.write("n.csv", "node,p\na,1\nb,1\n");
  scratch.write("b.csv", "source,target\n1,2.0\n2,3.0\n");
  scratch.write("c.csv", "source,target\nCaf\u00e9,Dam\nDam,Cafe\u0301\n");
  for (const auto& [keys, message] :
       {std::pair{"network.model=subgraph", "a.csv:3: the length of the edge from b to c is 0"},
        {"network.nodes=n.csv", "n.csv: the node c has no p"},
        {"network.file=b.csv", R"(the nodes "2.0" and "2")"},
        {"network.file=c.csv", "an accent in two ways"},
        {"network.lower=2", "lower bounds of the 2 edges take 4"}}) {
    const Outcome outcome = run(fmt::format("network network.file=a.csv {} -o out", keys), 2);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(message));
  }
}

TEST_F(ProgramNetwork, ResumesItsPathsOnOtherRanks) {
  const std::string job =
      "network network.generator=scale-free network.size=3000 network.degree=200 network.model=subgraph "
      "output.plots=false";
  const double cost = summary_of(job)["cost"];
  EXPECT_EQ(run(job + " checkpoint.wall_time=0 -o out --force").code, 85);
  EXPECT_EQ(run(job + " -o out --resume", 2).code, 0);
  EXPECT_NEAR(nlohmann::json::parse(output("summary.json"))["cost"], cost,
              1e-10 * cost);  // the tolerance of the budget
}

TEST_F(ProgramNetwork, KeepsItsSummedPathsWhenStoppedLater) {
  const std::string job =
      "network network.generator=scale-free network.size=50 network.model=general network.loss=w/T "
      "output.plots=false";
  const double cost = summary_of(job)["cost"];
  EXPECT_EQ(run(job + " checkpoint.wall_time=0 -o out --force").code, 85);
  EXPECT_EQ(run(job + " checkpoint.wall_time=0 -o out --resume", 2).code, 85);  // now in the solve
  EXPECT_THAT(output("checkpoint.h5"), testing::HasSubstr("groups_done"));
  EXPECT_EQ(run(job + " -o out --resume").code, 0);
  EXPECT_NEAR(nlohmann::json::parse(output("summary.json"))["cost"], cost, 1e-10 * cost);
}

}  // namespace
}  // namespace equipart
