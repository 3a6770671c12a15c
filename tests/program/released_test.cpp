#include "equipart/io/table.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

const fs::path released_directory = source_folder / "tests/data/released";

/// "COMMIT/CASE" for each directory that holds `file_name`.
std::vector<std::string> list_released_cases(const std::string& file_name) {
  std::set<std::string> cases;
  for (const auto& entry : fs::recursive_directory_iterator(released_directory)) {
    if (entry.path().filename() == file_name)
      cases.insert(entry.path().parent_path().lexically_relative(released_directory));
  }
  return {cases.begin(), cases.end()};
}

using ReleasedCase = std::tuple<std::string, int>;  // its directory, and the rank count

std::string format_case_name(const testing::TestParamInfo<ReleasedCase>& info) {
  std::string name = fmt::format("{}_on_{}", std::get<0>(info.param), std::get<1>(info.param));
  std::ranges::replace(name, '/', '_');
  return name;
}

class ReleasedFiles : public ProgramTest, public testing::WithParamInterface<ReleasedCase> {
 protected:
  void SetUp() override {
    fs::copy(released_directory / std::get<0>(GetParam()), scratch / "", fs::copy_options::recursive);
    ASSERT_EQ(run_shell("chmod -R u+w . && find . -name '*.xz' -exec xz -d {} +").code, 0);
  }

  static int get_rank_count() { return std::get<1>(GetParam()); }
};

using ReleasedRun = ReleasedFiles;
using ReleasedMap = ReleasedFiles;

TEST_P(ReleasedRun, ResumesToTheValuesOfAnUninterruptedRun) {
  const nlohmann::json description = read_json("case.json");
  std::string arguments;
  for (const auto& argument : description["arguments"])
    arguments += fmt::format("'{}' ", argument.get<std::string>());

  const Outcome outcome = run(arguments + "-o run --resume", get_rank_count());

  ASSERT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, testing::Not(testing::HasSubstr("starts again")));
  const nlohmann::json summary = read_json("run/" + description["summary"].get<std::string>());
  ASSERT_FALSE(description["expected"].empty());
  for (const auto& [name, expected] : description["expected"].items())
    EXPECT_TRUE(test::all_close({summary.at(name).get<double>()}, {expected.get<double>()}, 1e-6)) << name;
}

TEST_P(ReleasedMap, WarpsPointsAsItsReleaseDid) {
  const auto read_points = [&](const char* name) {
    std::vector<double> coordinates;
    for (TableReader table(scratch / name); table.next();)
      coordinates.insert(coordinates.end(), {table.finite_number(0), table.finite_number(1)});
    return coordinates;
  };
  const std::string warp = "warp warp.map=map warp.input=points.csv output.plots=false ";

  ASSERT_EQ(run(warp + "-o out", get_rank_count()).code, 0);
  const Outcome sweep = run(warp + "'sweep.warp.share=[1,0.5]' -o sweep", get_rank_count());

  EXPECT_TRUE(test::all_close(read_points("out/points.csv"), read_points("expected_points.csv"), 1e-12));
  EXPECT_THAT(sweep.output,
              testing::AllOf(testing::HasSubstr("2 of 2"), testing::Not(testing::HasSubstr("member 0"))))
      << sweep.errors;
}

INSTANTIATE_TEST_SUITE_P(Program, ReleasedRun,
                         testing::Combine(testing::ValuesIn(list_released_cases("case.json")),
                                          testing::Values(1, 2)),
                         format_case_name);
INSTANTIATE_TEST_SUITE_P(Program, ReleasedMap,
                         testing::Combine(testing::ValuesIn(list_released_cases("expected_points.csv")),
                                          testing::Values(1, 2)),
                         format_case_name);

}  // namespace
}  // namespace equipart
