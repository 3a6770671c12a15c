#include "facility/relocation.hpp"

#include <numeric>

namespace equipart::facility {
namespace {

/// The indices from `first` on, with the least value first.
std::vector<std::size_t> ascending(const std::vector<double>& values, std::size_t first) {
  std::vector<std::size_t> order(values.size() - first);
  std::ranges::iota(order, first);
  std::ranges::stable_sort(order, {}, [&](std::size_t n) { return values[n]; });
  return order;
}

std::vector<Place> neediest_places(const Problem& problem, const Needs& needs, std::size_t count) {
  const std::vector<std::size_t> order = ascending(needs.costs, 0);
  std::vector<Place> places;
  for (auto n = order.rbegin(); n != order.rend() && places.size() < count; ++n) {
    if (needs.neediest[*n].score > 0) places.push_back(problem.region.nearest_to(needs.neediest[*n].place));
  }
  problem.metric.comm.broadcast(places);  // rounding may differ between processors
  return places;
}

}  // namespace

void open_where_needed(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites,
                       std::size_t count, Random random) {
  Needs needs = needs_around(problem.metric, tiles, sites);
  for (double& cost : needs.costs) cost *= 1 + 3 * random.uniform();  // or a failure would repeat
  for (const Place& place : neediest_places(problem, needs, count)) sites.push_back(place);
}

void close_least_useful(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites,
                        std::size_t left) {
  while (sites.size() > left) {
    const auto [losses, heirs] = usefulness_of(problem.metric, tiles, sites);
    // A loss counts on the heir to stay.
    enum Fate { open, needed, closed };
    std::vector<Fate> fates(sites.size(), open);
    std::vector<std::size_t> order = ascending(losses, problem.fixed);
    std::size_t excess = sites.size() - left;
    order.resize(std::min(order.size(), 2 * excess));
    for (const std::size_t n : order) {
      if (excess == 0 || fates[n] == needed || (heirs[n] >= 0 && fates[heirs[n]] == closed)) continue;
      fates[n] = closed;
      if (heirs[n] >= 0) fates[heirs[n]] = needed;
      --excess;
    }
    std::size_t kept = 0;
    for (std::size_t n = 0; n < sites.size(); ++n) {
      if (fates[n] != closed) sites[kept++] = sites[n];
    }
    sites.resize(kept);
  }
}

bool employ_idlers(const Problem& problem, const Tiles& tiles, std::vector<Place>& sites) {
  const Needs needs = needs_around(problem.metric, tiles, sites);
  std::vector<std::size_t> idlers;
  for (std::size_t n = problem.fixed; n < sites.size(); ++n) {
    if (needs.weights[n] == 0) idlers.push_back(n);
  }
  bool has_moved = false;
  for (std::size_t n = 0; const Place& place : neediest_places(problem, needs, idlers.size()))
    has_moved |= std::exchange(sites[idlers[n++]], place) != place;
  return has_moved;
}

}  // namespace equipart::facility
