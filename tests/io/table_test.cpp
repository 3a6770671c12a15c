#include "equipart/io/table.hpp"

#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::Pair;

/// Missing values are -1.
std::vector<std::pair<std::string, double>> rows_of(std::string_view text, const char* column = "people") {
  const test::Scratch scratch;
  TableReader table(scratch.write("t.csv", text));
  std::vector<std::pair<std::string, double>> rows;
  for (const std::size_t name = table.column("name"), value = table.column(column); table.next();)
    rows.emplace_back(table.text(name), table.number(value).value_or(-1));
  return rows;
}

TEST(Table, ReadsWhatPeopleAndSpreadsheetsSave) {
  for (const char* text : {
           "name,people\nSan Marino,1234.5\nPeru,7\n",
           "\xEF\xBB\xBF\"Name\",\"PEOPLE\"\r\n\"San Marino\",\"1,234.5\"\r\n\r\n,\r\nPeru,7",
           "Census, all countries\n\nname;people;\nSan Marino;1.234,5;\nPeru;7;\n",
           "Census 2020,\nname , people\rSan Marino , 1 234.5\rPeru , +7e0\r",
           "name\tnote\tpeople\nSan Marino\t5\" wet\t1'234.5\nPeru\t\"a\nb, \"\"c\"\"\"\t7\n",
           "name people\n\"San Marino\"   1234.5\nPeru 7\n",
       })
    EXPECT_THAT(rows_of(text), ElementsAre(Pair("San Marino", 1234.5), Pair("Peru", 7))) << text;
  EXPECT_THAT(rows_of("People\nname,2010,2020\n\"a \"\"b\"\"\",1,\nc,2,NA\nd,3,\"1,200,000\"\n", "2020"),
              ElementsAre(Pair("a \"b\"", -1), Pair("c", -1), Pair("d", 1.2e6)));
}

TEST(Table, NamesTheLineOfWhatItCannotRead) {
  const auto refusal = [](const char* text) { return test::refusal([&] { rows_of(text); }); };
  EXPECT_THAT(refusal("name,people\na,1\nb,many\n"), HasSubstr("t.csv:3: people: \"many\" is not a number"));
  EXPECT_THAT(refusal("name,people\na,\"1,234\"\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal("name;people\na;1.234\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal("name;people\na;1,5\nb;2.5\n"), HasSubstr("with a decimal comma"));
  EXPECT_THAT(refusal("name,people\na,1\nb,1,234\n"), HasSubstr("t.csv:3: the row has 3 cells"));
  EXPECT_THAT(refusal("name,people\n\"a,1\nb,2\n"), HasSubstr("line 2 is never closed"));
  EXPECT_THAT(refusal("name,persons\na,1\n"), HasSubstr("no column people; its header has name, persons"));
  EXPECT_THAT(refusal("name,people\na,unknown\nb,2\n"), HasSubstr("t.csv:2: people"));
  EXPECT_THAT(refusal("\n"), HasSubstr("empty"));
}

TEST(Table, RanksShareTheRowsAndKeepTheirLineNumbers) {
  const test::Scratch scratch;
  for (const char* ending : {"\n", "\r\n", "\r"}) {
    for (const std::string note : {"plain", "\"a, b\"", "\"over\n1,2\nlines\""}) {
      for (const int rows : {0, 1, 2, 3, 4, 5, 6, 7, 9000}) {
        std::string text = fmt::format("\xEF\xBB\xBFTitle{0}{0}value,note", ending);
        std::vector<double> wanted, found;
        for (long row = 0, line = 4; row < rows; ++row) {
          text += fmt::format("{}{},{}{}", ending, row, note, row % 3 == 1 ? ending : "");
          wanted.insert(wanted.end(), {static_cast<double>(row), static_cast<double>(line)});
          line += 1 + std::ranges::count(note, '\n') + (row % 3 == 1 ? 1 : 0);
        }
        TableReader table(scratch.write("t.csv", text));
        const std::int64_t room = table.share_rows(test::comm());
        while (table.next())
          found.insert(found.end(), {table.finite_number(0), static_cast<double>(table.line())});
        EXPECT_FALSE(test::comm().any(std::ssize(found) > 2 * room));
        EXPECT_LE(test::comm().max(std::ssize(found)) / 2, 1.1 * rows / test::comm().size() + 2);
        found = test::comm().gather(found);
        test::comm().broadcast(found);
        EXPECT_TRUE(found == wanted) << rows << " rows of " << note;
      }
    }
  }
}

TEST(Table, RoundsNumbersAsTheCLibraryDoes) {
  const test::Scratch scratch;
  Random random(0);
  std::string text = "x\n0.5\n";
  std::vector<double> wanted{0.5}, found;
  while (wanted.size() < 5000) {
    const std::string cell =
        fmt::format("{:.{}f}", random.normal() * std::pow(10, random.below(16) - 3), random.below(16));
    text += cell + '\n';
    wanted.push_back(std::stod(cell));
  }
  for (TableReader table(scratch.write("t.csv", text)); table.next();)
    found.push_back(table.finite_number(0));
  EXPECT_TRUE(found == wanted);
}

TEST(Table, TextStaysTextInASpreadsheet) { EXPECT_EQ(csv_cell("=1+\"2\""), "\"'=1+\"\"2\"\"\""); }

TEST(TableDates, AreReadInTheirUsualSpellingsOrRefused) {
  const test::Scratch scratch;
  int files = 0;
  const auto first_time = [&](std::string_view rows) {
    TableReader table(scratch.write(fmt::format("{}.csv", ++files), fmt::format("x;date\n1;{}\n", rows)));
    table.next();
    return table.time(1);
  };
  for (const char* rows : {"2004-07-02", "2004/7/2", "2.7.2004", "02/07/2004\n2;13/07/2004",
                           "7/2/2004\n2;7/13/2004", "2 July 2004", "Jul 2, 2004", "02-Jul-2004",
                           "2004-07-02T02:00:00+02:00", "7/2/2004 12:00 AM\n2;7/13/2004"})
    EXPECT_EQ(first_time(rows), 2004.5) << rows;
  EXPECT_DOUBLE_EQ(first_time("2 Jul 2004 6:00 pm"), 2004.5 + 0.75 / 366);
  EXPECT_THAT(test::refusal([&] { first_time("02/07/2004\n2;03/07/2004"); }),
              testing::HasSubstr("the day or the month first"));
  for (const char* rows : {"02/07/04", "30.2.2004", "2 Juli 2004", "2004-07-02 noon"})
    EXPECT_THAT(test::refusal([&] { first_time(rows); }), testing::HasSubstr("neither a number nor a date"))
        << rows;
}

TEST(TableRows, MayBeLongButNotEndless) {
  const test::Scratch scratch;
  for (const std::size_t size : {65530, 81914, 81915, 81916, 200000}) {
    TableReader table(
        scratch.write(fmt::format("{}.csv", size), "a,b\n" + std::string(size - 2, 'x') + ",1\ny,2"));
    ASSERT_TRUE(table.next());
    EXPECT_EQ(table.text(0).size(), size - 2);
    ASSERT_TRUE(table.next());
    EXPECT_EQ(table.finite_number(1), 2);
  }
  const auto refusal = [&](const char* name, const std::string& rows) {
    return test::refusal([&] { const TableReader table(scratch.write(name, "x,y\n" + rows)); });
  };
  EXPECT_THAT(refusal("wide.csv", "1" + std::string(17 << 20, ',')), testing::HasSubstr("separators"));
  std::string open = "\"";
  for (int n = 0; n < 200000; ++n) open += "\"a\",\"\n";
  EXPECT_THAT(refusal("open.csv", open), testing::HasSubstr("never closed"));
}

}  // namespace
}  // namespace equipart
