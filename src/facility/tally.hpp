#pragma once

#include "facility/tiles.hpp"

// One pass gives each point to its nearest facility, and sums over each facility's points. Each is
// collective, and gives the same on every rank.

namespace equipart::facility {

struct Metric {
  Comm comm;
  const Surface& surface;
  int power;
  double total_weight;

  /// Shorter distances count as this one in Weiszfeld's weights.
  double least_distance() const { return 1e-10 * surface.diameter(); }
};

/// The point of a facility that scores highest, and the first of equals. The score is 0 if there is none.
struct Witness {
  Place place;
  double weight, score;
};

/// With u = w for means and w / d for medians, the cost is at most a constant + sum u |x - c|^2 power / 2.
struct Pulls {
  struct Sums {
    double cost, stiffness;  ///< sum w d^power, and sum u
    Place force;             ///< sum u (x - c)
  };
  std::vector<Sums> sums;
  std::vector<Witness> anchors;  ///< for medians: the point of greatest u
};
[[nodiscard]] Pulls pulls_on(const Metric& metric, const Tiles& tiles, std::span<const Place> sites);

struct Usefulness {
  std::vector<double> losses;  ///< what the cost would rise by without it
  std::vector<int> heirs;      ///< the nearest of those that would take its points, or -1
};
/// There must be two sites or more.
[[nodiscard]] Usefulness usefulness_of(const Metric& metric, const Tiles& tiles,
                                       std::span<const Place> sites);

struct Needs {
  std::vector<double> weights, costs;
  std::vector<Witness> neediest;  ///< the point of greatest w d^power
};
[[nodiscard]] Needs needs_around(const Metric& metric, const Tiles& tiles, std::span<const Place> sites);

struct Census {
  struct Sums {
    double weight, distance, square;  ///< of w, w d and w d^2
  };
  std::vector<Sums> sums;
  std::vector<Witness> furthest;  ///< the score is d
};
[[nodiscard]] Census census_of(const Metric& metric, const Tiles& tiles, std::span<const Place> sites);

}  // namespace equipart::facility
