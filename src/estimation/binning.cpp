#include "estimation/binning.hpp"

#include "numerics/simd.hpp"
#include "space/cell_index.hpp"

namespace equipart {
namespace {

/// From cells past the lower wall to cells past the first centre, but no further out than the outermost
/// centres. Near a wall, that is what a mirror gives.
double from_first_centre(double cells, double last_centre) {
  return simd::clamp(cells - 0.5, 0.0, last_centre);
}

}  // namespace

Bins::Bins(const Grid& grid, bool is_linear)
    : grid_(grid), is_linear_(is_linear), sums_(grid.owned().grown(grid.dimension(), 1, 1)) {}

template <int dimension, bool is_linear>
void Bins::add_all(const Events& events, const double* weights) {
  const Geometry geometry{dimension, grid_.geometry().cells, grid_.geometry().lower, grid_.geometry().upper};
  const Box box = sums_.box();
  const std::array strides{sums_.stride(0), sums_.stride(1), sums_.stride(2)};
  double* const sums = sums_.data();
  constexpr int lead = 24;
  // The places in memory are found first, for a batch and without a branch, so that the additions can
  // overlap.
  for_each_batch(events.size(), [&](std::size_t first, int count) {
    Batch offsets{}, taken;
    std::array<Batch, dimension> fractions;
    weights != nullptr ? std::copy_n(weights + first, count, taken.data())
                       : std::fill_n(taken.data(), count, 1.0);
    for (int axis = 0; axis < dimension; ++axis) {
      const double* places = events.places[axis].data() + first;
      const double per_cell = 1 / geometry.spacing(axis), stride = sums_.stride(axis),
                   begin = box[axis].begin, last = box[axis].end - 2;
      const double lower = geometry.lower[axis], upper = geometry.upper[axis],
                   last_centre = geometry.cells[axis] - 1;
#pragma omp simd
      for (int n = 0; n < count; ++n) {
        const double place = from_first_centre((places[n] - lower) * per_cell, last_centre) +
                             (is_linear ? 0 : 0.5 + face_rounding),
                     cell = std::floor(place);
        const bool is_own = (places[n] >= lower) & (places[n] <= upper) & (cell >= begin) & (cell <= last);
        fractions[axis][n] = place - cell;
        offsets[n] += is_own ? (cell - begin) * stride : 0;
        taken[n] = is_own ? taken[n] : 0;
      }
    }
    for (int n = 0; n < count; ++n) {
      double* cell = sums + static_cast<std::ptrdiff_t>(offsets[n]);
      const double* later = sums + static_cast<std::ptrdiff_t>(offsets[std::min(n + lead, batch_size - 1)]);
      __builtin_prefetch(later, 1);
      __builtin_prefetch(later + strides[1], 1);
      if constexpr (is_linear) {
        using Pair = simd::Pack<double, 2>;
        const Pair along_x = taken[n] * Pair{1 - fractions[0][n], fractions[0][n]};
        simd::unrolled<1 << (dimension - 1)>([&](int corner) {
          Pair share = along_x;
          double* row = cell;
          simd::unrolled<dimension - 1>([&](int before) {
            const bool is_upper = (corner >> before & 1) != 0;
            share *= is_upper ? fractions[before + 1][n] : 1 - fractions[before + 1][n];
            row += is_upper ? strides[before + 1] : 0;
          });
          simd::store(row, simd::load<double, 2>(row) + share);
        });
      } else {
        *cell += taken[n];
      }
    }
  });
}

void Bins::add(const Events& events, const double* weights) {
  simd::unrolled<3>([&](auto axis) {
    if (grid_.dimension() != axis + 1) return;
    simd::fused([&] {
      is_linear_ ? add_all<axis + 1, true>(events, weights) : add_all<axis + 1, false>(events, weights);
    });
  });
}

Block<double> Bins::masses() const {
  Block<double> masses(grid_.owned());
  for (const CellRun& run : grid_.runs())
    std::copy_n(sums_.at(run.i.begin, run.j, run.k), run.i.size(), masses.at(run.i.begin, run.j, run.k));
  return masses;
}

EventCounter::EventCounter(const Grid& grid) : grid_(grid) {
  if (grid.has_mask()) inside_ = grid.to_block(Field(grid.measure(), 1), 0);
}

/// With a mask, an event is counted by the rank that owns its cell, and otherwise the ranks take turns.
void EventCounter::add(const Events& events) {
  const Geometry& geometry = grid_.geometry();
  for_each_batch(events.size(), [&](std::size_t first, int count) {
    Batch weights, inside;
    events.weights.empty() ? std::fill_n(weights.data(), count, 1.0)
                           : std::copy_n(&events.weights[first], count, weights.data());
    count_ += count;
    weight_ += simd::sum(count, [&](int n) { return simd::load(&weights[n]); });
    if (!grid_.has_mask() &&
        static_cast<int>(first / batch_size % grid_.comm().size()) != grid_.comm().rank())
      return;
    inside.fill(1);
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      const double *places = events.places[axis].data() + first, lower = geometry.lower[axis],
                   upper = geometry.upper[axis];
      for (int n = 0; n < count; ++n)
        inside[n] = ((places[n] >= lower) & (places[n] <= upper)) ? inside[n] : 0;
    }
    for (int n = 0; grid_.has_mask() && n < count; ++n) {
      Triple cell{};
      for (int axis = 0; axis < geometry.dimension; ++axis)
        cell[axis] = cell_index(geometry, axis, events.places[axis][first + n]);
      inside[n] *= inside_.box().contains(cell) ? *inside_.at(cell[0], cell[1], cell[2]) : 0;
    }
    own_[0] += simd::sum(count, [&](int n) { return simd::load(&inside[n]); });
    own_[1] += simd::dot(inside.data(), weights.data(), count);
    own_[2] += simd::sum(count, [&](int n) {
      return simd::load(&inside[n]) * simd::load(&weights[n]) * simd::load(&weights[n]);
    });
  });
}

EventCounts EventCounter::counts() const {
  std::array all = own_;
  grid_.comm().reduce(std::span<double>(all), MPI_SUM);
  return {std::llround(all[0]), std::llround(count_ - all[0]), all[1], count_ > all[0] ? weight_ - all[1] : 0,
          all[2]};
}

}  // namespace equipart
