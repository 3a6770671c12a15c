#include "app/fingerprint.hpp"

#include <fstream>

#include "support/support.hpp"

namespace equipart {
namespace {

class FingerprintTest : public testing::Test {
 protected:
  std::string compute(const std::string& name) const {
    return compute_fingerprint(test::comm(), scratch / name);
  }

  /// Changes one byte in place, and moves the modification time on by more than any file system's resolution.
  void change_byte(const std::string& name, std::streamoff offset) const {
    test::comm().on_root([&] {
      const auto time = std::filesystem::last_write_time(scratch / name);
      std::fstream(scratch / name, std::ios::in | std::ios::out | std::ios::binary).seekp(offset).put('7');
      std::filesystem::last_write_time(scratch / name, time + std::chrono::seconds(3));
    });
  }

  void expect_covered(const std::string& input, const std::string& file, std::streamoff offset) const {
    const std::string before = compute(input);
    change_byte(file, offset);
    EXPECT_NE(compute(input), before) << input << " does not cover " << file;
  }

  static std::string make_vrt(const std::string& source) {
    return fmt::format(
        R"(<VRTDataset rasterXSize="2" rasterYSize="1"><VRTRasterBand dataType="Float64" band="1"><SimpleSource>
      <SourceFilename relativeToVRT="1">{}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>)",
        source);
  }

  test::Scratch scratch;
};

TEST_F(FingerprintTest, CoversTheSourcesOfNestedVirtualRastersAndTheirSidecars) {
  const std::string grid = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n";
  const std::string crs =
      R"(GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]])";
  scratch.write("source.asc", grid);
  scratch.write("source.prj", crs);
  scratch.write("inner.vrt", make_vrt("source.asc"));
  scratch.write("outer.vrt", make_vrt("inner.vrt"));

  EXPECT_THAT(compute("outer.vrt"), testing::StartsWith("4 files"));
  expect_covered("outer.vrt", "source.asc", std::ssize(grid) - 2);
  expect_covered("outer.vrt", "source.prj", static_cast<std::streamoff>(crs.find("563")));
}

TEST_F(FingerprintTest, CoversTheFilesOfADirectoryWhereverItLies) {
  test::comm().on_root([&] { std::filesystem::create_directories(scratch / "store/chunks"); });
  scratch.write("store/chunks/0", "abc");
  scratch.write("store/chunks/1", "def");
  test::comm().on_root([&] {
    std::filesystem::copy(scratch / "store", scratch / "moved", std::filesystem::copy_options::recursive);
  });

  EXPECT_EQ(compute("moved"), compute("store"));
  expect_covered("store", "store/chunks/1", 1);
}

TEST_F(FingerprintTest, CoversBytesThatSamplingSkipsOnAnyRankCount) {
  constexpr std::uintmax_t mebibyte = 1 << 20;
  const std::filesystem::path path = scratch.write("sparse.bin", "");
  test::comm().on_root([&] { std::filesystem::resize_file(path, 264 * mebibyte); });

  // The samples are 1 MiB long, and start 33/32 MiB apart.
  expect_covered("sparse.bin", "sparse.bin", mebibyte + 10);
  const std::string parallel = compute("sparse.bin");
  change_byte("sparse.bin", mebibyte + 10);  // to the same value, so that the digest is computed anew
  std::string serial;
  test::comm().on_root([&] { serial = compute_fingerprint(MPI_COMM_SELF, path); });
  EXPECT_EQ(test::comm().first_text(serial), parallel);
}

}  // namespace
}  // namespace equipart
