#include "app/date_keys.hpp"

#include "support/support.hpp"

namespace equipart {
namespace {

Deck make_deck_with(const std::string& assignment) { return {test::comm(), std::nullopt, {assignment}}; }

TEST(DateKeys, ConvertsStartTimeToUnitsOfSeries) {
  for (const char* date :
       {"2020-06-01", "\"2020-06-01\"", "2020-06-01T02:00:00+02:00", "2020-06", "2020/06/01", "1 Jun 2020"}) {
    const Deck deck = make_deck_with(fmt::format("density.time={}", date));
    EXPECT_EQ(read_start_time(deck, "days since 2020-01-01"), 152) << date;
    EXPECT_DOUBLE_EQ(read_start_time(deck), 2020 + 152.0 / 366) << date;
  }
  EXPECT_EQ(read_start_time(make_deck_with("density.time=2000 - 1"), "days since 2020-01-01"), 1999);
}

TEST(DateKeys, NeverEvaluatesDateAsFormula) {
  EXPECT_THAT(
      make_deck_with("density.period=[1998-01-01,\"2004-07-02\"]").get<std::vector<double>>("density.period"),
      testing::ElementsAre(1998, 2004.5));
  for (const auto& [assignment, message] : {std::pair{"density.time=2021-02-30", "not a valid date"},
                                            {"density.time=01/02/2004", "day or the month first"},
                                            {"evolve.times=[\"2004-01-01\"]", "count from density.time"}})
    EXPECT_THAT(test::refusal([&] { make_deck_with(assignment); }), testing::HasSubstr(message));
}

}  // namespace
}  // namespace equipart
