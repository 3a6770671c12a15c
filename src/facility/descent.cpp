#include "facility/descent.hpp"

#include <cmath>

namespace equipart::facility {
namespace {

/// Where the bound on each facility's cost is least.
struct Targets {
  std::vector<Place> places;
  std::vector<bool> is_held;  // by a point or by the mask
  double cost = 0;            // of the sites, before they move
  double promise = 0;         // the least that moving gains
  bool has_idlers = false;
};

Place ahead(const Place& from, double scale, const Place& step) {
  return {from[0] + scale * step[0], from[1] + scale * step[1], from[2] + scale * step[2]};
}

/// Weiszfeld's step stalls near a point, so the anchor's term w |c - x| is kept exact. That draws the
/// others' target towards it by w / stiffness, and at most onto it.
Place median_target(const Surface& surface, const Place& site, const Pulls::Sums& sums,
                    const Witness& anchor) {
  const double stiffness = sums.stiffness - anchor.score;
  const Place to_anchor = surface.tangent(site, ahead(anchor.place, -1, site));
  // That of the others, were the facility on the anchor.
  const Place force = ahead(surface.tangent(site, sums.force), -sums.stiffness, to_anchor);
  const double strength = std::sqrt(squared_gap(force, {}));
  if (strength <= anchor.weight || stiffness <= 0) return anchor.place;
  return ahead(ahead(site, 1, to_anchor), (1 - anchor.weight / strength) / stiffness, force);
}

/// Arithmetic that each rank repeats can differ in its last bit between processors. So the sites that a pass
/// starts from, and the values that decide on the next pass, are those of rank 0.
Targets targets_of(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites) {
  problem.metric.comm.broadcast(std::span(sites));
  const Pulls pulls = pulls_on(problem.metric, tiles, sites);
  const Surface& surface = problem.metric.surface;
  const bool is_median = problem.metric.power == 1;
  Targets targets{sites, std::vector<bool>(sites.size(), true)};
  for (std::size_t n = 0; n < sites.size(); ++n) {
    const Pulls::Sums& sums = pulls.sums[n];
    targets.cost += sums.cost;
    if (n < problem.fixed) continue;
    targets.has_idlers |= sums.stiffness == 0;
    if (sums.stiffness == 0) continue;
    const Place wish = surface.grounded(
        is_median ? median_target(surface, sites[n], sums, pulls.anchors[n])
                  : ahead(sites[n], 1 / sums.stiffness, surface.tangent(sites[n], sums.force)));
    const Place allowed = problem.region.nearest_to(wish);
    const double approach = squared_gap(sites[n], wish) - squared_gap(allowed, wish);
    if (!(approach > 0)) continue;
    targets.places[n] = allowed;
    targets.is_held[n] = allowed != wish || (is_median && wish == pulls.anchors[n].place);
    targets.promise +=
        approach * (is_median ? (sums.stiffness - pulls.anchors[n].score) / 2 : sums.stiffness);
  }
  problem.metric.comm.broadcast(std::span(&targets.promise, 1));
  return targets;
}

/// Goes past the targets, and on along each facility's last move; less so if that now leads uphill.
std::vector<Place> bold_move(const Problem& problem, const std::vector<Place>& before,
                             const std::vector<Place>& sites, const Targets& targets) {
  const double stride = problem.metric.power == 1 ? 2.4 : 1.6;  // Weiszfeld's bound is the stiffer
  std::vector<Place> moved = targets.places;
  for (std::size_t n = 0; n < sites.size(); ++n) {
    if (targets.is_held[n]) continue;
    const Place step = ahead(targets.places[n], -1, sites[n]), last = ahead(sites[n], -1, before[n]);
    const bool goes_on = step[0] * last[0] + step[1] * last[1] + step[2] * last[2] > 0;
    moved[n] = problem.region.nearest_to(ahead(ahead(sites[n], stride, step), goes_on ? 0.7 : 0.3, last));
  }
  return moved;
}

}  // namespace

Descent descend(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites, double tolerance,
                int most_passes) {
  Targets targets = targets_of(problem, tiles, sites);
  std::vector<Place> before = sites;
  int passes = 1;
  bool has_settled = targets.promise == 0;
  for (bool is_bold = true; !has_settled && passes < most_passes; ++passes) {
    std::vector<Place> trial = is_bold ? bold_move(problem, before, sites, targets) : targets.places;
    Targets next = targets_of(problem, tiles, trial);
    if (!(next.cost < targets.cost)) {
      has_settled = !std::exchange(is_bold, false);
      continue;
    }
    has_settled = std::max(targets.cost - next.cost, next.promise) <= tolerance * next.cost;
    before = std::exchange(sites, std::move(trial));
    targets = std::move(next);
    is_bold = true;
  }
  sites = std::move(targets.places);
  problem.metric.comm.broadcast(std::span(sites));
  return {targets.cost, passes, has_settled, targets.has_idlers};
}

}  // namespace equipart::facility
