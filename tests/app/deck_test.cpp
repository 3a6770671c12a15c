#include "app/deck.hpp"

#include <cmath>
#include <numbers>

#include "app/landscape.hpp"
#include "app/problem.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::ElementsAre, testing::HasSubstr;
using Words = std::vector<std::string>;
using Numbers = std::vector<double>;
using Path = std::filesystem::path;

class DeckTest : public testing::Test {
 protected:
  Deck deck(std::string_view text, const Words& overrides = {}) const {
    return {test::comm(), scratch.write("a.toml", text), overrides};
  }
  Landscape landscape(std::string_view text, const Words& overrides = {}) const {
    return read_landscape(test::comm(), deck(text, overrides),
                          [](const Deck& /*deck*/, int /*dimension*/, bool /*changes*/) {
                            return Footprint{.memory = 8, .result = 8};
                          });
  }
  std::string refusal(std::string_view text, const Words& overrides = {}) const {
    return test::refusal([&] { landscape(text, overrides); });
  }

  test::Scratch scratch;
};

TEST_F(DeckTest, TheCommandLineBeatsTheDeckWhichBeatsTheDefaults) {
  const Deck given =
      deck("[model]\nloss = '1/S'\nupper = 3\nlower = 1\n", {"model.upper=4", "model.benefit=log(S)"});
  EXPECT_EQ(given.get<std::string>("model.upper"), "4");
  EXPECT_EQ(given.get<std::string>("model.lower"), "1");
  EXPECT_EQ(given.get<double>("evolve.tolerance"), 1e-5);
  EXPECT_FALSE(given.gives("model.loss"));
}

TEST_F(DeckTest, BareWordsPathsAndFormulasAreStrings) {
  const Deck given =
      deck("grid.mask_file = 'maps/m.tif'\nmodel.upper = 'cap.h5'\nmodel.lower = '1.e-3*x'\n",
           {"density.file=2020", "model.constraints=[integral(max(S, 1)) = 2, \"integral(S) <= 1\"]",
            "grid.upper=[.5,2*pi]", "evolve.times=5"});
  EXPECT_EQ(given.get<Path>("grid.mask_file"), scratch / "maps/m.tif");
  EXPECT_EQ(given.get<Path>("model.upper"), scratch / "cap.h5");
  EXPECT_EQ(given.get<std::string>("model.lower"), "1.e-3*x");
  EXPECT_EQ(given.get<Path>("density.file"), "2020");
  EXPECT_THAT(given.get<Words>("model.constraints"),
              ElementsAre("integral(max(S, 1)) = 2", "integral(S) <= 1"));
  EXPECT_THAT(given.get<Numbers>("grid.upper"), ElementsAre(0.5, 2 * std::numbers::pi));
  EXPECT_THAT(given.get<Numbers>("evolve.times"), ElementsAre(5));
}

TEST_F(DeckTest, TheResolvedDeckGivesTheSameSettings) {
  const std::string resolved = deck("\xEF\xBB\xBFgrid.cells = [4, 5]\r\nevolve.times = [0.1]\r\n",
                                    {"density.file=it's \"here\".tif", "model.lower=-inf"})
                                   .resolved({"model"});
  const Deck again = deck(resolved);
  EXPECT_EQ(again.resolved({"model"}), resolved);
  EXPECT_EQ(again.get<Path>("density.file"), std::filesystem::absolute("it's \"here\".tif"));
  EXPECT_THAT(again.get<Numbers>("evolve.times"), ElementsAre(0.1));
  EXPECT_TRUE(again.gives("model.upper"));
}

TEST_F(DeckTest, NamesTheLineTheKeyAndTheCause) {
  EXPECT_THAT(refusal("[grid]\n\ncels = [4]\n"),
              HasSubstr("a.toml:3: unknown key grid.cels; the nearest is grid.cells"));
  EXPECT_THAT(refusal("[grid]\nloss = 'S'\n"), HasSubstr("the nearest is model.loss"));
  EXPECT_THAT(refusal("[grid]\ncells = [4.5]\n"),
              HasSubstr("a.toml:2: grid.cells: must be a list of whole numbers, not 4.5"));
  EXPECT_THAT(refusal("[grid]\ncells = [4\n"), HasSubstr("a.toml:2: "));
  EXPECT_THAT(refusal("", {"density.kind=people"}), HasSubstr("must be \"count\" or \"density\""));
  EXPECT_THAT(refusal("", {"density.formula=1", "density.file=a.tif"}), HasSubstr("both given"));
  EXPECT_THAT(refusal("grid.cells = 9\ndensity.formula = 'y'\n"),
              HasSubstr("a.toml:2: density.formula: unknown name y"));
  EXPECT_THAT(refusal("density.formula = 'x'"), HasSubstr("grid.cells is missing"));
  EXPECT_THAT(refusal("density.formula = 'x'\ngrid.cells = [9, 9]\ngrid.upper = [1]"),
              HasSubstr("has 1 entries"));
}

TEST_F(DeckTest, RefusesWhatIsTooLargeOrTooDeep) {
  const auto repeated = [](std::string_view part, int times) {
    std::string text;
    while (times-- > 0) text += part;
    return text;
  };
  EXPECT_THAT(refusal(repeated("#", 1 << 21)), HasSubstr("1 MiB"));
  EXPECT_THAT(refusal("a = " + repeated("[", 1000)), HasSubstr("depth of 256"));
  for (const std::string_view part : {".a", " . '='", R"(."\",")"})
    EXPECT_THAT(refusal("\n[a" + repeated(part, 100000) + "]"),
                HasSubstr("a.toml:2: a key has more than 32 parts"));
  const std::string sum = repeated("0.5*x - 0.25 + ", 100) + "1";
  EXPECT_EQ(deck(fmt::format("# {}\ndensity.formula = '{}'", repeated(".", 100), sum))
                .get<std::string>("density.formula"),
            sum);
}

TEST_F(DeckTest, AFileOnTheCommandLineReplacesTheFormulaAndItsGrid) {
  const std::string matrix = "density.file=" + scratch.write("m.txt", "1 2 3\n4 5 6\n7 8 9\n").string();
  const char* text = "density.formula = 'x'\ngrid.cells = [9, 9]\ngrid.upper = [7, 7]";
  EXPECT_EQ(landscape(text, {matrix}).grid.measure()->total(), 9);
  EXPECT_EQ(landscape(text, {matrix, "grid.lower=[1, 1]", "grid.upper=[4, 7]"}).grid.measure()->total(), 18);
  EXPECT_THAT(refusal(text, {matrix, "grid.cells=[4, 4]"}), HasSubstr("has 3 x 3 cells"));
}

TEST_F(DeckTest, NoDataIsNotZeroAndCountsAreNotDensities) {
  const auto grid_with = [](const char* nodata) {
    return fmt::format(
        "ncols 1\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 30\nNODATA_value {0}\n6\n{0}\n6\n", nodata);
  };
  scratch.write("globe.asc", grid_with("-1"));
  scratch.write(
      "globe.prj",
      R"(GEOGCS["Sphere",DATUM["Sphere",SPHEROID["Sphere",6371000,0]],PRIMEM["Greenwich",0],UNIT["Degree",0.017453292519943295]])");
  const char* globe = "density.file = 'globe.asc'";
  EXPECT_THAT(refusal(globe), HasSubstr("density.kind=count"));

  // From the equator, the three cells' areas go as the steps of sin(latitude).
  const Landscape counts = landscape(globe, {"density.kind=count"});
  const std::vector<double> p = test::gathered(counts.grid, counts.density);
  EXPECT_NEAR(counts.given_total, 12, 1e-12);
  EXPECT_NEAR(p[2] / p[0], 0.5 / (1 - std::sqrt(0.75)), 1e-9);
  EXPECT_TRUE(std::isnan(p[1]));
  const Landscape densities = landscape(globe, {"density.kind=density", "density.nodata=zero"});
  const std::vector<double> q = test::gathered(densities.grid, densities.density);
  EXPECT_TRUE(test::all_close(q, {q[0], 0, q[0]}, 1e-14));
  EXPECT_NEAR(densities.grid.measure()->total(), 6371.0 * 6371 * std::numbers::pi / 6, 1);

  scratch.write("plane.asc", grid_with("0"));
  EXPECT_THAT(refusal("density.file = 'plane.asc'"), HasSubstr("density.nodata=outside"));
}

}  // namespace
}  // namespace equipart
