#include "estimation/rounding.hpp"

#include <cmath>

namespace equipart {
namespace {

/// `values` are in cells. A heap is three or more that coincide.
double detect_lattice_spacing(std::vector<double> values) {
  std::ranges::sort(values);
  std::vector<double> gaps;
  std::ptrdiff_t heaped_count = 0;
  double last_heap = NAN;
  for (auto first = values.begin(), last = first; first != values.end(); first = last) {
    last = std::upper_bound(first, values.end(), *first + 1e-3);
    if (last - first < 3) continue;
    if (heaped_count > 0) gaps.push_back(*first - last_heap);
    heaped_count += last - first;
    last_heap = *first;
  }
  if (gaps.size() < 4 || 5 * heaped_count < std::ssize(values)) return 0;
  std::ranges::sort(gaps);
  const double spacing = gaps[gaps.size() / 2];
  const auto is_multiple = [&](double gap) {
    return std::abs(gap / spacing - std::max(std::round(gap / spacing), 1.0)) < 0.02;
  };
  return 2 * std::ranges::count_if(gaps, is_multiple) > std::ssize(gaps) ? spacing : 0;
}

}  // namespace

double detect_rounding_step(const Geometry& geometry, const Events& events) {
  const std::size_t stride = events.size() / 4096 + 1;
  double step = 0;
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    std::vector<double> values;
    for (std::size_t n = 0; n < events.size(); n += stride) {
      const double value = (events.places[axis][n] - geometry.lower[axis]) / geometry.spacing(axis);
      if (value >= 0 && value <= geometry.cells[axis]) values.push_back(value);
    }
    step = std::max(step, detect_lattice_spacing(std::move(values)));
  }
  return step;
}

}  // namespace equipart
