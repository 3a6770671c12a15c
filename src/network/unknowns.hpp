#pragma once

#include "equipart/network/general.hpp"
#include "runtime/share.hpp"

namespace equipart {

/// A time at which the sums are taken: one level of the unknowns, and the step whose rate goes with it.
struct TimePoint {
  double time;
  int level, step;
};

/// The unknowns of the general model: each resource at each of its sites, at one time or at the ends of equal
/// steps. The sites are split over the ranks, nodes before edges, and the levels of a site lie together.
class Unknowns {
 public:
  /// With no steps there is one level, at which all rates are 0.
  Unknowns(const Comm& ranks, const Graph& graph, const GeneralModel& model, int step_count = 0,
           double horizon = 0);

  /// On this rank.
  std::size_t size() const { return share.size * levels; }
  std::int64_t index(Part part, int site, int level) const {
    return (site + (part == Part::edges ? std::int64_t{nodes} : 0)) * levels + level;
  }
  Part part_of(std::size_t unknown) const { return own_site(unknown) < nodes ? Part::nodes : Part::edges; }

  /// This rank's unknowns, with the same at every level.
  std::vector<double> constant(const Resources& state) const;
  /// Collective. The state at a time, which is linear between the levels.
  Resources state(const std::vector<double>& x, double time = 0) const;

  Comm comm;
  int nodes, edges;  ///< that have a resource
  int levels;
  double step;
  Share share;
  std::vector<TimePoint> points;  ///< both ends of each step
  std::vector<double> lower, upper;

 private:
  std::int64_t own_site(std::size_t unknown) const {
    return share.first + static_cast<std::int64_t>(unknown / levels);
  }
};

}  // namespace equipart
