#include "equipart/facility/service_areas.hpp"

#include "facility/centres.hpp"
#include "facility/rivals.hpp"

namespace equipart::facility {
namespace {

/// Halves the box until it is small or has one rival, and gives each cell its nearest.
template <int axes>
void assign(const Centres& centres, const Box& cells, Rivals<axes>& rivals, typename Rivals<axes>::List outer,
            Block<double>& nearest) {
  constexpr int lanes = simd::lanes<double>;
  const auto list = rivals.narrowed(outer, centres.bounds(cells));
  const std::span<const Rival> near = rivals[list];
  if (near.size() > 1 && cells.count() > 256) {
    for (const Box& half : halves_of(cells)) assign(centres, half, rivals, list, nearest);
    return;
  }
  for_each_row(cells, [&](int j, int k) {
    if (near.size() == 1)
      return void(std::fill_n(nearest.at(cells[0].begin, j, k), cells[0].size(), near[0].index));
    const Place row = centres.row(j, k);
    for (int i = cells[0].begin; i < cells[0].end; i += lanes) {
      std::array<simd::Doubles, axes> points;
      for (int axis = 0; axis < axes; ++axis) points[axis] = simd::load(centres.columns(axis, i)) * row[axis];
      const simd::Doubles positions = Nearest<1>(points, near).rival[0];
      const auto index = [&](int lane) {
        return static_cast<double>(near[static_cast<int>(positions[lane])].index);
      };
      simd::store_first(nearest.at(i, j, k), simd::pack_of<simd::Doubles>(index), cells[0].end - i);
    }
  });
}

}  // namespace

ServiceAreas service_areas(const Grid& grid, const Surface& surface, std::span<const Place> sites) {
  std::vector<Place> places(sites.size());
  std::ranges::transform(sites, places.begin(), [&](const Place& site) { return surface.to_space(site); });
  ServiceAreas found{Block<double>(grid.owned()), std::vector<double>(sites.size())};
  with_axes(surface.axes(), [&](auto axes) {
    Rivals<axes> rivals(places);
    assign<axes>(Centres(surface, grid.owned()), grid.owned(), rivals, rivals.all(), found.nearest);
  });

  double* outside = found.nearest.data();
  for (const CellRun& run : grid.runs()) {
    double* cell = found.nearest.at(run.i.begin, run.j, run.k);
    std::fill(outside, cell, NAN);
    outside = cell + run.i.size();
    const double volume = grid.geometry().volume(run.j);
    while (cell < outside) {
      double* end = std::find_if(cell, outside, [first = *cell](double index) { return index != first; });
      found.areas[static_cast<std::size_t>(*cell)] +=
          volume * grid.geometry().sum_distortion({run.i.end - static_cast<int>(outside - cell),
                                                   run.i.end - static_cast<int>(outside - end)},
                                                  run.j);
      cell = end;
    }
  }
  std::fill(outside, found.nearest.data() + grid.owned().count(), NAN);
  grid.comm().reduce(std::span(found.areas), MPI_SUM);
  return found;
}

}  // namespace equipart::facility
