#pragma once

#include "equipart/io/plot.hpp"

namespace equipart {

/// Points of two kinds and the boundary between them, in a box of two or three dimensions.
struct Scatter {
  using Points = std::vector<std::array<double, 3>>;

  std::string title;
  std::array<Points, 2> kinds{};
  Points boundary{};  ///< lines, broken at each NaN
  Points mesh{};      ///< likewise, drawn faintly
};

struct ScatterAxes {
  Geometry box;
  std::vector<std::string> names;
  std::array<std::string, 2> kinds;
  /// In 3D, the box is seen from a side at which a plane with this normal is nearly edge on.
  std::array<double, 3> normal{};
};

/// A PNG of the scatters, side by side. It works on one rank, and throws OutputError.
void plot_scatters(const std::filesystem::path& path, const std::vector<Scatter>& scatters,
                   const ScatterAxes& axes);

}  // namespace equipart
