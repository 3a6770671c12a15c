#include "equipart/io/table.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::IsSupersetOf, testing::StartsWith;

std::string get_fit_arguments(const char* name) {
  return fmt::format("fit '{}' ", (source_folder / "input/fit" / name).string());
}

std::vector<double> read_number_column(const fs::path& path, const char* name) {
  std::vector<double> values;
  for (TableReader table(path); table.next();) values.push_back(table.finite_number(table.column(name)));
  return values;
}

TEST_F(ProgramTest, TheTransformGivesEachClassItsShareOfTheBox) {
  for (const char* shown : {"", "'fit.show=[worst area, Worst Texture, mean smoothness]'"}) {
    const nlohmann::json summary = summary_of(get_fit_arguments("figure_1_4.toml") + shown, 2);
    EXPECT_THAT(files(), ElementsAre("boundary.png", "coefficients.csv", "summary.json", "transformed.csv"));
    EXPECT_NEAR(summary["cost"], 0.06607775610635665, 1e-9);
    EXPECT_GT(summary["positive_volume"][0], 0.7);
    EXPECT_NEAR(summary["positive_volume"][1], summary["positive_samples"], 0.03);
    EXPECT_EQ(read_number_column(scratch / "out/transformed.csv", "worst area transformed").size(), 569);
  }
}

TEST_F(ProgramTest, APathChoosesThePenaltyWithTheLeastTestRisk) {
  const nlohmann::json summary = summary_of(get_fit_arguments("path.toml"), 3);
  EXPECT_THAT(files(), IsSupersetOf({"path.csv", "path.png", "path_coefficients.csv"}));
  const std::vector<double> risks = read_number_column(scratch / "out/path.csv", "test_risk");
  EXPECT_EQ(summary["l1"], read_number_column(scratch / "out/path.csv",
                                              "l1")[std::ranges::min_element(risks) - risks.begin()]);
  EXPECT_LT(summary["test_error_rate"], 0.04);
  EXPECT_NEAR(summary_of(get_fit_arguments("path.toml"))["test_risk"], summary["test_risk"], 1e-8);
}

TEST_F(ProgramTest, FitsASpreadsheetAndPredictsForAnotherTable) {
  // price = 1000.5 + 2 a - 3 b
  scratch.write(
      "t.csv",
      "\xEF\xBB\xBFSales\r\n\r\nshop;a;=b;same;Price\r\nx;1;0;4;1.002,5\r\ny;0;1;4;997,5\r\n;;;;\r\n"
      "z;2,5;1;4;1.002,5\r\nv;;1;4;5\r\nw;3;3;4;997,5\r\n");
  scratch.write("new.csv", "same,=b,A,price\n4,0,0,\n4,1,10,\n");
  const std::string given = "fit fit.data=t.csv fit.target=price fit.predict=new.csv ";
  EXPECT_THAT(run(given + "-o bad", 2).errors,
              HasSubstr("t.csv:4: shop: \"x\" is not a number; features must be"));
  EXPECT_THAT(run(given + "fit.ignore=shop -o bad", 3).errors, HasSubstr("t.csv:8: a has no value"));

  const nlohmann::json summary = summary_of(given + "fit.ignore=shop fit.missing=drop", 3);
  EXPECT_EQ(summary["rows_dropped"], 1);
  EXPECT_EQ(summary["constant_features"][0], "same");
  EXPECT_TRUE(test::all_close(read_number_column(scratch / "out/coefficients.csv", "unscaled"),
                              {2, -3, 0, 1000.5}, 1e-10));
  EXPECT_THAT(test::read_text(scratch / "out/coefficients.csv"), HasSubstr("\"'=b\""));
  EXPECT_TRUE(test::all_close(read_number_column(scratch / "out/predictions.csv", "prediction"),
                              {1000.5, 1017.5}, 1e-10));
}

TEST_F(ProgramTest, LabelsMayBeAnyTwoNumbersOrWords) {
  const auto given = [&](std::array<const char*, 4> labels, const char* more = "") {
    scratch.write("t.csv",
                  fmt::format("x,y\n0,{}\n1,{}\n3,{}\n4,{}\n", labels[0], labels[1], labels[2], labels[3]));
    return fmt::format("fit fit.data=t.csv fit.predict=t.csv fit.target=y fit.loss=hinge fit.l2=0.01 {} ",
                       more);
  };
  const auto line = [&] { return read_number_column(scratch / "out/coefficients.csv", "unscaled"); };
  summary_of(given({"0", "0.0", "1", "1"}), 2);
  EXPECT_TRUE(test::all_close(line(), {1, -2}, 1e-6));
  summary_of(given({"0", "0", "1", "1"}, "fit.positive=0"));
  EXPECT_TRUE(test::all_close(line(), {-1, 2}, 1e-6));
  EXPECT_EQ(summary_of(given({"no", "No", "yes", "YES"}), 3)["prediction_error_rate"], 0);
  EXPECT_TRUE(test::all_close(line(), {1, -2}, 1e-6));
  EXPECT_THAT(test::read_text(scratch / "out/predictions.csv"),
              StartsWith("line,prediction,score\n2,\"no\",-"));

  EXPECT_THAT(run(given({"a", "a", "a", "a"}) + "-o bad", 2).errors, HasSubstr("a single class"));
  EXPECT_THAT(run(given({"a", "a", "b", "c"}) + "-o bad", 2).errors,
              HasSubstr(R"(the labels are "a", "b", "c")"));
  EXPECT_THAT(run(given({"a", "a", "b", "b"}, "fit.loss=squared -o bad")).errors,
              HasSubstr("labels need fit.loss"));
  EXPECT_EQ(run(given({"a", "a", "b", "b"}, "fit.loss=logistic fit.l2=0 -o apart")).code, 3);
}

TEST_F(ProgramTest, StopsACrossValidationInTime) {
  scratch.write("t.csv", "x,y\n1,2\n2,3\n3,5\n4,4\n5,7\n6,6\n");
  const std::string fit = "fit fit.data=t.csv fit.target=y fit.path=l2 output.plots=false ";
  EXPECT_EQ(run(fit + "checkpoint.wall_time=1e-3", 2).code, 85);
  EXPECT_EQ(run(fit + "--resume").code, 0);
}

}  // namespace
}  // namespace equipart
