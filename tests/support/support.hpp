#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>

#include "equipart/runtime/error.hpp"
#include "equipart/space/grid.hpp"

namespace equipart::test {

Comm comm();

/// A box from the origin.
Geometry box(const std::vector<int>& cells, const std::vector<double>& upper = {});

/// Sampled and scaled to integrate to 1.
Field density(const Grid& grid, std::string_view formula);

// These give the same on every rank, so that all ranks pass or fail together.

/// Every value on the partition, as [z][y][x].
Block<double> gathered(const Partition& partition, const Block<double>& values);
/// The same for a field, with NaN outside the mask.
std::vector<double> gathered(const Grid& grid, const Field& field);
/// NaN if any difference is.
double max_difference(const Field& a, const Field& b);

/// Passes if |got - want| <= absolute + relative |want| for each pair.
testing::AssertionResult all_close(const std::vector<double>& got, const std::vector<double>& want,
                                   double relative, double absolute = 0);

/// The message of the InputError that `work` throws.
std::string refusal(const std::function<void()>& work);

/// A folder that all ranks share, and that is removed afterwards.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  /// Returns the file's path.
  std::filesystem::path write(const std::string& name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

std::string read_text(const std::filesystem::path& path);

}  // namespace equipart::test
