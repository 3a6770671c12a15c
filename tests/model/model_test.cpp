#include "equipart/model/model.hpp"

#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

TEST(Model, ReadsConstraintsEitherWayRound) {
  const Constraint norm = Constraint::parse(" integral( (S > 1) * S^2 )<=2*0.6 ");
  EXPECT_EQ(norm.relation, Relation::at_most);
  EXPECT_EQ(norm.budget, 1.2);
  EXPECT_EQ(Constraint::parse("3 <= integral(S)").relation, Relation::at_least);
  EXPECT_EQ(Constraint::parse("integral(S) == -1").relation, Relation::equal);

  for (const char* text : {"S = 1", "integral(S)", "integral(S) < 1", "integral(S) + integral(S^2) = 1",
                           "2*integral(S) = 1", ""}) {
    EXPECT_THAT(test::refusal([&] { Constraint::parse(text); }), HasSubstr("must have the form")) << text;
  }
  EXPECT_THAT(test::refusal([] { Constraint::parse("integral(S) = inf"); }),
              HasSubstr("not a finite number"));
}

TEST(Model, RefusesWhatDoesNotSuitTheGrid) {
  const Grid grid(test::comm(), unit_box(1, 8));
  const auto refusal = [&](const Model& model) {
    return test::refusal([&] { model.validate(*grid.measure()); });
  };
  EXPECT_THAT(refusal(Model("y / S", {})), HasSubstr("uses y"));
  EXPECT_THAT(refusal(Model("1 / S", {"integral(x) = 1"})), HasSubstr("does not depend on S"));
  EXPECT_THAT(refusal(Model("1 / S", std::vector<std::string>(5001, "integral(S) <= 1"))),
              HasSubstr("limit is 5000"));

  Model crossed("1 / S", {});
  crossed.lower = sample(grid, "x");
  crossed.upper = 0.9;
  EXPECT_THAT(refusal(crossed), HasSubstr("at x = 0.9375"));
  EXPECT_THAT(test::refusal([&] { crossed.hold(sample(grid, "x < 0.2"), 2); }),
              HasSubstr("outside its bounds"));
}

}  // namespace
}  // namespace equipart
