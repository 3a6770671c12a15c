#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "support/support.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

/// A module may include itself and those with lower numbers. Model and io share one, so neither includes the
/// other.
const std::map<std::string, int> floors{
    {"runtime", 0},    {"numerics", 1},   {"space", 2},     {"model", 3},    {"io", 3},
    {"diffusion", 4},  {"allocation", 4}, {"transform", 5}, {"dynamics", 6}, {"forest", 6},
    {"estimation", 7}, {"assessment", 7}, {"cartogram", 6}, {"network", 7},  {"facility", 7},
    {"learning", 7},   {"app", 8}};

std::set<std::string> included_modules(const fs::path& file) {
  static const std::regex include(R"re(#include "(?:equipart/)?(\w+)/)re");
  const std::string text = test::read_text(file);
  std::set<std::string> modules;
  for (std::sregex_iterator match(text.begin(), text.end(), include), end; match != end; ++match)
    modules.insert((*match)[1]);
  return modules;
}

TEST(ProgramSource, IncludesGoDownTheFloors) {
  int checked = 0;
  for (const char* tree : {"src", "include/equipart"}) {
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(EQUIPART_SOURCE_DIR) / tree)) {
      if (!entry.is_regular_file()) continue;
      const std::string own = *entry.path().lexically_relative(fs::path(EQUIPART_SOURCE_DIR) / tree).begin();
      for (const std::string& other : included_modules(entry)) {
        EXPECT_TRUE(other == own || floors.at(other) < floors.at(own))
            << entry.path() << " includes " << other;
        EXPECT_TRUE(other != "io" || own == "io" || own == "app")
            << entry.path() << " is a solver, and includes io";
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 100);
}

// The linker would keep one destructor for both, and no file could include both headers.
TEST(ProgramSource, NoTwoHeadersDefineTheSameType) {
  const std::regex opening(R"(^namespace ([\w:]+) \{)"),
      definition(R"(^(?:struct|class|enum class|using) ([A-Z]\w*)(?: final)? [:{=])");
  std::map<std::string, fs::path> homes;
  for (const char* tree : {"src", "include/equipart"}) {
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(EQUIPART_SOURCE_DIR) / tree)) {
      if (entry.path().extension() != ".hpp") continue;
      std::istringstream lines(test::read_text(entry));
      for (std::string line, scope; std::getline(lines, line);) {
        std::smatch match;
        if (std::regex_search(line, match, opening, std::regex_constants::match_continuous)) scope = match[1];
        if (!std::regex_search(line, match, definition, std::regex_constants::match_continuous)) continue;
        const auto [home, is_new] = homes.try_emplace(scope + "::" + match.str(1), entry.path());
        EXPECT_TRUE(is_new) << home->first << " is in " << home->second << " and " << entry.path();
      }
    }
  }
  EXPECT_GT(homes.size(), 100);
}

}  // namespace
}  // namespace equipart
