#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace equipart {

/// Whether the times are finite, and ascend from 0 or later.
inline bool is_schedule(std::span<const double> times) {
  return std::ranges::all_of(times, [](double time) { return time >= 0 && std::isfinite(time); }) &&
         std::ranges::adjacent_find(times, std::greater_equal()) == times.end();
}

}  // namespace equipart
