#pragma once

#include <functional>
#include <optional>

#include "equipart/runtime/report.hpp"
#include "equipart/space/events.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// A kernel is the product of one such shape along each axis. Its bandwidth is its standard deviation.
enum class KernelShape { gaussian, epanechnikov, biweight, triangular, uniform };

struct KernelOptions {
  KernelShape shape = KernelShape::gaussian;
  /// For each axis. All 0 gives a histogram. If empty, they are chosen from the events.
  std::vector<double> bandwidths{};
  /// Whether kernels are turned back at the edges of the box and the mask. If not, the estimate is the plain
  /// mean of the kernels, and mass leaks out.
  bool keeps_mass = true;

  // For an estimate in space and time.
  std::vector<double> times{};
  double time_bandwidth = 0;
  std::optional<Interval>
      period{};  ///< in which events were recorded; kernels are turned back at its ends too

  /// Whether x and y are longitude and latitude in degrees, and kernels are round on the ground. Bandwidths
  /// are then in degrees of a great circle, so a kernel spans bandwidths[0] / cos(y) of longitude.
  bool is_spherical = false;
};

struct EventCounts {
  std::int64_t inside = 0, outside = 0;  ///< of the grid and its mask
  double weight_inside = 0, weight_outside = 0;
  double weight_squares = 0;  ///< inside

  /// As many events of equal weight would tell as much.
  double effective() const { return weight_inside * weight_inside / weight_squares; }
};

struct KernelEstimate {
  /// q(x), or q(x | t) for each of the times.
  std::vector<Field> densities;
  /// q(t) at each of the times, so that q(x, t) = q(x | t) q(t).
  std::vector<double> time_densities;
  std::vector<double> bandwidths;  ///< as used
  EventCounts counts;
  SolveReport report{};  ///< of the diffusion within a mask
};

/// A kernel density estimate, in one pass over the events. They are binned linearly, and then smoothed along
/// each axis. Within a mask a Gaussian spreads by diffusion, so it does not cross a gap. Events outside are
/// left out.
///
/// Collective. Throws InputError if no event with a weight lies inside, or near one of the times, or if the
/// bandwidths do not suit the grid.
[[nodiscard]] KernelEstimate estimate_by_kernels(const Grid& grid, const EventSource& events,
                                                 const KernelOptions& options = {});

struct ExactValues {
  std::vector<double> joint;        ///< q(x), or q(x, t) if the points have times
  std::vector<double> conditional;  ///< q(x | t); empty without times
};

/// The same estimate at listed points, as a sum over all events and without a grid. Kernels that keep their
/// mass are turned back at the walls of `box`. The bandwidths must be given, and positive. Collective.
[[nodiscard]] ExactValues sum_kernels(const Comm& comm, const Geometry& box, const EventSource& events,
                                      const Events& points, const KernelOptions& options);

}  // namespace equipart
