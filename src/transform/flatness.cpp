#include "equipart/transform/flatness.hpp"

#include <cmath>

namespace equipart {

Flatness flatness_after(const Grid& grid, const Transform& transform, const Field& carried) {
  const Block<double> grown = expansion(grid, transform.map);
  Flatness result{Block<double>(grid.owned(), NAN)};
  std::array<double, 2> sums{};  // deviation, volume
  for (const CellRun& run : grid.runs()) {
    const double scale = grid.geometry().area_scale(run.j);
    const std::ptrdiff_t first = grown.at(run.i.begin, run.j, run.k) - grown.data();
    for (int i = 0; i < run.i.size(); ++i) {
      const double mass = scale * grid.geometry().get_distortion(run.i.begin + i, run.j) *
                          carried[run.first_site + i] / transform.final_density(first + i);
      const double volume = grown.data()[first + i];
      if (std::isnan(mass) || transform.density.data()[first + i] <= transform.floor_level) continue;
      result.ratio.data()[first + i] = mass / volume;
      sums[0] += std::abs(mass - volume);
      sums[1] += std::abs(volume);
    }
  }
  grid.comm().reduce(std::span<double>(sums), MPI_SUM);
  result.error = sums[1] > 0 ? sums[0] / sums[1] : NAN;
  return result;
}

}  // namespace equipart
