#include <regex>
#include <sstream>

#include "program/program_fixture.hpp"

namespace equipart {
namespace {

using ProgramManual = ProgramTest;

TEST_F(ProgramManual, TheCommandsOfTheReadmeAndTheTutorialRun) {
  fs::create_directory_symlink(source_folder / "input", scratch / "input");
  const std::regex command("(mpirun -n ([0-9]+) )?build/equipart (.*?)( +#.*)?");
  for (const char* page : {"README.md", "docs/tutorial.md"}) {
    std::istringstream lines(test::read_text(source_folder / page));
    int count = 0;
    for (std::string line; std::getline(lines, line);) {
      std::smatch parts;
      if (!std::regex_match(line, parts, command)) continue;
      const Outcome outcome = run(parts[3], parts[2].matched ? std::stoi(parts[2]) : 1);
      EXPECT_EQ(outcome.code, 0) << line << '\n' << outcome.errors;
      ++count;
    }
    EXPECT_GE(count, 3) << page;
  }
}

TEST_F(ProgramManual, TheGalleryMakesEachPictureOfItsPage) {
  const std::string line =
      fmt::format("EQUIPART='{}' '{}' -o '{}' >/dev/null", EQUIPART_PROGRAM,
                  (source_folder / "scripts/gallery").string(), (scratch / "out").string());
  ASSERT_EQ(std::system(line.c_str()), 0);
  std::set<std::string> shown{"runs"};
  for (const auto& picture : fs::directory_iterator(source_folder / "docs/gallery"))
    shown.insert(picture.path().filename());
  EXPECT_EQ(files(), shown);
}

}  // namespace
}  // namespace equipart
