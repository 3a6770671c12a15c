#include "equipart/estimation/dirichlet.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "space/cell_index.hpp"

namespace equipart {
namespace {

std::optional<Triple> cell_of(const Geometry& geometry, const Events& events, std::size_t event) {
  Triple cell{};
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    const double place = events.places[axis][event];
    if (!(geometry.lower[axis] <= place && place <= geometry.upper[axis])) return std::nullopt;
    cell[axis] = cell_index(geometry, axis, place);
  }
  return cell;
}

std::optional<std::size_t> site_of(std::span<const CellRun> runs, const Triple& cell) {
  const auto run = std::ranges::partition_point(runs, [&](const CellRun& earlier) {
    return std::tie(earlier.k, earlier.j, earlier.i.end) <= std::tie(cell[2], cell[1], cell[0]);
  });
  if (run == runs.end() || run->k != cell[2] || run->j != cell[1] || !run->i.contains(cell[0]))
    return std::nullopt;
  return run->first_site + (cell[0] - run->i.begin);
}

double volume_of(const Field& field, std::size_t site) { return *field.measure().weights(site); }

}  // namespace

std::vector<Landing> land(const Grid& grid, const Events& events) {
  std::vector<Landing> landings(events.size());
  std::vector<int> owners(events.size());
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (const auto cell = cell_of(grid.geometry(), events, event))
      landings[event] = {.site = site_of(grid.runs(), *cell), .cell = *cell};
    owners[event] = landings[event].site ? 1 : 0;
  }
  grid.comm().reduce(std::span(owners), MPI_SUM);
  for (std::size_t event = 0; event < events.size(); ++event) landings[event].is_inside = owners[event] > 0;
  return landings;
}

Dirichlet::Dirichlet(const Field& shape, double weight)
    : prior_(shape.clone()), counts_(shape.shared_measure()) {
  if (!(weight > 0 && std::isfinite(weight)))
    throw InputError("the prior's weight is {}; it must be positive and finite", weight);
  for (std::size_t site = 0; site < prior_.size(); ++site) prior_[site] *= weight * volume_of(prior_, site);
}

EventCount Dirichlet::observe(const Grid& grid, const EventSource& events) {
  EventCount count;
  events([&](const Events& batch) {
    const std::vector<Landing> landings = land(grid, batch);
    for (std::size_t event = 0; event < batch.size(); ++event) {
      count.add(landings[event]);
      if (const auto site = landings[event].site) observe(*site, batch.weight(event));
    }
  });
  return count;
}

double Dirichlet::predict(Field& density) const {
  for (std::size_t site = 0; site < density.size(); ++site)
    density[site] = (prior_[site] + counts_[site]) / volume_of(density, site);
  return normalize(density);
}

/// A site's chance q has the variance q (1 - q) / (A + N + 1).
Field Dirichlet::deviation() const {
  Field result(prior_.shared_measure());
  const double total = predict(result);
  for (std::size_t site = 0; site < result.size(); ++site) {
    const double volume = volume_of(result, site), chance = result[site] * volume;
    result[site] = std::sqrt(chance * std::max(1 - chance, 0.0) / (total + 1)) / volume;
  }
  return result;
}

double Dirichlet::log_evidence() const {
  std::array<double, 3> sums{};
  auto& [prior_total, total, of_sites] = sums;
  for (std::size_t site = 0; site < prior_.size(); ++site) {
    const double a = prior_[site], n = counts_[site];
    prior_total += a;
    total += a + n;
    if (n > 0) of_sites += std::lgamma(a + n) - std::lgamma(a) - n * std::log(volume_of(prior_, site));
  }
  prior_.measure().comm().reduce(std::span<double>(sums), MPI_SUM);
  return std::lgamma(prior_total) - std::lgamma(total) + of_sites;
}

}  // namespace equipart
