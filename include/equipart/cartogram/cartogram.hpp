#pragma once

#include <optional>

#include "equipart/runtime/comm.hpp"
#include "equipart/runtime/progress.hpp"
#include "equipart/space/shape.hpp"

namespace equipart {

struct CartogramOptions {
  double tolerance = 0.01;  ///< of each region's area, relative to its target
  Progress progress = ignore_progress;
};

/// The areas that regions of these areas get for their values, which must not be negative:
///
/// - A region without a value keeps its area.
/// - The others share the rest in proportion to their values.
/// - One with the value 0 cannot vanish and stay a polygon. It gets a hundredth of its area, or half that of
/// the
///   smallest positive value if that is less.
///
/// Throws InputError if no value is positive.
[[nodiscard]] std::vector<double> target_areas(std::span<const double> areas,
                                               std::span<const std::optional<double>> values);

/// Deforms the plane so that each region gets its target area, and keeps its shape as well as it can. The map
/// is one to one, so valid regions stay valid, and shared borders shared. Edges get the vertices that they
/// need.
///
/// Collective, but rank 0 has the regions and does the work. Returns the number of Newton steps. A stall is
/// not reported: measure the areas. Throws InputError unless each area and target is positive and finite.
int make_cartogram(const Comm& comm, std::span<Shape> regions, std::span<const double> targets,
                   const CartogramOptions& options = {});

}  // namespace equipart
