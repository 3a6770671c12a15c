#pragma once

#include <vector>

#include "equipart/space/grid.hpp"

namespace equipart {

/// Values on pixels, by rows from the bottom. NaN is blank.
struct Image {
  int width = 0, height = 0;
  Interval x{0, 1}, y{0, 1};
  std::vector<double> values{};
  bool keeps_shape = true;  ///< false if x and y are in different units
};

struct Curve {
  std::string label{};
  std::vector<double> x{}, y{};
  enum class Style { solid, dashed, dots } style = Style::solid;
  std::vector<double> error{};  ///< of each y, drawn as a band; may be empty
  int colour_of = -1;           ///< another curve of its chart, whose colour it takes
};

// All three are collective, give their result on rank 0, and show a 3D grid by its middle layer in z. No rank
// holds more than a picture's worth of values.

/// The mean of the owned cells' values in each pixel. A 1D grid gives one row.
[[nodiscard]] Image thumbnail(const Grid& grid, const Block<double>& values);

/// Each cell's value, painted where `map` takes the cell. `map` holds one block of corners for each axis.
[[nodiscard]] Image mapped_thumbnail(const Grid& grid, const std::vector<Block<double>>& map,
                                     const Block<double>& values);

/// Some thirty grid lines an axis, as `map` bends them. In 1D, the one curve of the map against x.
[[nodiscard]] std::vector<Curve> mapped_mesh(const Grid& grid, const std::vector<Block<double>>& map);

}  // namespace equipart
