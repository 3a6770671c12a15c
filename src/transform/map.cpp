#include "equipart/transform/map.hpp"

#include "transform/cell_shape.hpp"

namespace equipart {
namespace {

using cell::Point, simd::Doubles;

/// Calls visit(offset, shape, keep) for each pack of owned cells.
template <int D, class Visit>
inline void for_each_shape(const Box& cells, const CornerMap& map, const Visit& visit) {
  const std::ptrdiff_t row = map[0].stride(1), plane = map[0].stride(2);
  std::ptrdiff_t offset = 0;
  for_each_row(cells, [&](int j, int k) {
    std::array<const double*, D> rows;
    for (int a = 0; a < D; ++a) rows[a] = map[a].at(cells[0].begin, j, k);
    simd::for_each_pack<double>(cells[0].size(), [&](int i, auto keep) {
      std::array<Point<D>, 1 << D> corners;
      simd::unrolled<1 << D>([&](int c) {
        simd::unrolled<D>([&](int a) {
          corners[c][a] = simd::load(rows[a] + i + (c & 1) + (c >> 1 & 1) * row + (c >> 2) * plane);
        });
      });
      visit(offset + i, shape_of(corners), keep);
    });
    offset += cells[0].size();
  });
}

template <class Visit>
inline void for_each_shape(const Grid& grid, const CornerMap& map, const Visit& visit) {
  const Box cells = grid.owned();
  simd::unrolled<3>([&](auto axis) {
    if (grid.dimension() == axis + 1) for_each_shape<axis + 1>(cells, map, visit);
  });
}

}  // namespace

MapQuality assess(const Grid& grid, const CornerMap& map, const Block<double>& density, double mean_density) {
  const double cell_volume = grid.geometry().plane_volume();
  std::array<double, 3> sums{};  // error, folds, cells
  simd::fused([&] {
    const double target = cell_volume / mean_density;
    const double* p = density.data();
    Doubles error{}, folds{}, cells{};
    const auto add = [&](std::ptrdiff_t offset, const cell::Shape& shape, auto keep) {
      const Doubles wanted = target * simd::load(p + offset);
      const Doubles counted = keep(simd::is_number(wanted) ? simd::splat(1.0) : Doubles{});
      error += counted > 0 ? simd::abs(shape.volume - wanted) : Doubles{};
      folds += shape.soundness > 0 ? Doubles{} : counted;
      cells += counted;
    };
    for_each_shape(grid, map, add);
    sums = {simd::total(error), simd::total(folds), simd::total(cells)};
  });
  grid.comm().reduce(std::span<double>(sums), MPI_SUM);
  return {sums[0] / (cell_volume * sums[2]), static_cast<std::int64_t>(sums[1])};
}

Block<double> expansion(const Grid& grid, const CornerMap& map) {
  Block<double> ratios(grid.owned());
  const double per_volume = 1 / grid.geometry().plane_volume();
  simd::fused([&] {
    // A pack that runs past its row is overwritten by the next row.
    for_each_shape(grid, map, [&](std::ptrdiff_t offset, const cell::Shape& shape, auto) {
      simd::store(ratios.data() + offset, shape.volume * per_volume);
    });
  });
  return ratios;
}

}  // namespace equipart
