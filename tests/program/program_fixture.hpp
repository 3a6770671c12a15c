#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <set>

#include "io/hdf5.hpp"
#include "support/support.hpp"

namespace equipart {

namespace fs = std::filesystem;

inline const fs::path source_folder = EQUIPART_SOURCE_DIR;
inline const std::string small_hot =
    fmt::format("'{}' 'grid.cells=[40,30]'", (source_folder / "input/hot.toml").string());

struct Outcome {
  int code;
  std::string output, errors;
};

/// Runs the program as a user would, alone and under the launcher.
class ProgramTest : public testing::Test {
 protected:
  /// One rank runs without a launcher.
  Outcome run(const std::string& arguments, int ranks = 1, const std::string& before = "") const {
    const std::string launcher = ranks == 1 ? "" : fmt::format("{} {}", EQUIPART_LAUNCHER, ranks);
    return run_shell(fmt::format("{} timeout 120 {} '{}' {}", before, launcher, EQUIPART_PROGRAM, arguments));
  }

  /// In the scratch directory. The script has the program's path in $equipart.
  Outcome run_shell(const std::string& script) const {
    const std::string line = fmt::format("cd '{}' && equipart='{}' && {{ {}\n}} >stdout 2>stderr </dev/null",
                                         (scratch / "").string(), EQUIPART_PROGRAM, script);
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), read_file("stdout"), read_file("stderr")};
  }

  std::string read_file(const std::string& name) const { return test::read_text(scratch / name); }
  nlohmann::json read_json(const std::string& name) const { return nlohmann::json::parse(read_file(name)); }

  void expect_refusal(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, 2) << arguments;
    EXPECT_THAT(outcome.errors, testing::HasSubstr(message)) << arguments;
  }

  nlohmann::json summary_of(const std::string& arguments, int ranks = 1) const {
    const Outcome outcome = run(arguments + " -o out --force", ranks);
    EXPECT_EQ(outcome.code, 0) << arguments << '\n' << outcome.errors;
    return nlohmann::json::parse(test::read_text(scratch / "out/summary.json"));
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(scratch / "out")) names.insert(entry.path().filename());
    return names;
  }

  hdf5::Id result() const {
    return H5Fopen((scratch / "out/result.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  }
  std::vector<hsize_t> shape(const char* dataset) const {
    return hdf5::shape_of(H5Dopen2(*result(), dataset, H5P_DEFAULT));
  }

  std::vector<double> values(const std::string& file, const char* name) const {
    const hdf5::Id opened = H5Fopen((scratch / file).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT),
                   dataset = H5Dopen2(*opened, name, H5P_DEFAULT);
    std::vector<double> all(
        std::max<hssize_t>(H5Sget_simple_extent_npoints(*hdf5::Id(H5Dget_space(*dataset))), 1));
    EXPECT_GE(H5Dread(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()), 0);
    return all;
  }

  test::Scratch scratch;
};

}  // namespace equipart
