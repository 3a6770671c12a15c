#include "app/place_inputs.hpp"

#include <cmath>

#include "app/event_density.hpp"
#include "app/grid_inputs.hpp"
#include "equipart/io/projection.hpp"
#include "facility/region.hpp"

namespace equipart {
namespace {

using facility::Place;

facility::Options read_options(const Deck& deck) {
  const auto count = deck.get<double>("place.count"), power = deck.get<double>("place.power");
  facility::Options options{
      .count = std::llround(std::clamp(count, -1e18, 1e18)),
      .power = power == 1 ? 1 : 2,
      .is_confined = !deck.gives("density.points") || gives_mask(deck),
      .seed_exponent = deck.find<double>("place.seed_exponent"),
      .relocates = deck.find<bool>("place.relocate").value_or(!deck.gives("place.seed_exponent")),
      .tolerance = deck.find<double>("place.tolerance"),
      .seed = static_cast<std::uint64_t>(deck.seed())};
  const auto require = [&](bool holds, std::string_view key, std::string_view rule) {
    if (!holds) throw InputError("{} must be {}", deck.describe(key), rule);
  };
  require(count >= (deck.gives("place.existing") ? 0 : 1) && count <= facility::Options::most_facilities,
          "place.count", "from 1 to 20 million, or 0 to score place.existing");
  require(power == 1 || power == 2, "place.power",
          "1, for the mean distance, or 2, for the mean squared distance");
  require(options.seed_exponent.value_or(0) >= 0 && options.seed_exponent.value_or(0) <= 1,
          "place.seed_exponent", "from 0 to 1");
  require(options.tolerance.value_or(0) >= 0 && options.tolerance.value_or(0) < 1, "place.tolerance",
          "at least 0, and under 1");
  require(!deck.gives("density.points") || !deck.gives("estimate.times"), "estimate.times",
          "left out, as points are used as they are; density.period picks those of some time");
  return options;
}

Place place_of(const Events& events, std::size_t n) {
  Place place{};
  for (int axis = 0; axis < 3 && !events.places[axis].empty(); ++axis) place[axis] = events.places[axis][n];
  return place;
}

/// Reads the table once, into `batches`, which take turns among the ranks.
Landscape read_points(const Comm& comm, const Deck& deck, FootprintOf footprint,
                      std::vector<Events>& batches) {
  EventTable table(comm, deck, "density.points");
  const auto holder = [&](std::size_t batch) { return static_cast<int>(batch % comm.size()); };
  table.source([&](const Events& batch) {
    batches.push_back(holder(batches.size()) == comm.rank() ? batch : Events{});
  });
  table.set_source([&](const std::function<void(const Events&)>& visit) {
    for (std::size_t n = 0; n < batches.size(); ++n) {
      Events batch = batches[n];
      broadcast(comm, batch, holder(n));
      visit(batch);
    }
  });
  Landscape land = landscape_of_events(comm, deck, table, footprint);

  const facility::Surface plane(land.grid.geometry());
  const facility::Region region(land.grid, plane, true);
  const PointProjection to_grid(land.crs, land.grid.geometry());
  for (Events& batch : batches) {
    if (table.is_lon_lat) project_events(to_grid, batch);
    batch.weights.resize(batch.size(), 1);
    for (std::size_t n = 0; n < batch.size(); ++n) {
      if (!region.holds(place_of(batch, n))) batch.weights[n] = 0;
    }
  }
  return land;
}

facility::Surface surface_of(const Landscape& land) {
  const Geometry& box = land.grid.geometry();
  if (box.row_areas.empty() || box.dimension != 2) return facility::Surface(box);
  // The corners and centres up the left edge, and then one cell to the right.
  const int steps = is_lon_lat(land.crs) ? 1 : 2 * box.cells[1];
  Path edge(steps + 2, {box.corner(0, 1), box.lower[1]});
  for (int n = 0; n <= steps; ++n)
    edge[n] = {box.lower[0], std::lerp(box.lower[1], box.upper[1], 1.0 * n / steps)};
  land.grid.comm().agree([&] { to_radians(land.crs, edge); });
  const double west = edge[0][0], width = steps == 1
                                              ? edge.back()[0] - west
                                              : std::remainder(edge.back()[0] - west, 2 * std::numbers::pi);
  facility::Graticule graticule{{west, west + width * box.cells[0]}, std::vector<double>(steps + 1)};
  for (int n = 0; n <= steps; ++n) graticule.latitudes[n] = edge[n][1];
  return {box, std::move(graticule)};
}

}  // namespace

PlaceInputs::PlaceInputs(const Comm& comm, const Deck& deck, FootprintOf footprint)
    : options(read_options(deck)),
      land(deck.gives("density.points") ? read_points(comm, deck, footprint, points)
                                        : read_landscape(comm, deck, footprint)),
      surface(surface_of(land)),
      // Without a kind, a file's values are added up as they are.
      people_(land.given_total / (deck.gives("density.file") && !deck.gives("density.kind")
                                      ? land.grid.geometry().plane_volume()
                                      : 1)) {
  if (!deck.gives("place.existing")) return;
  comm.on_root([&] { deck.about("place.existing", [&] { read_existing(deck); }); });
  comm.broadcast(options.existing);
}

void PlaceInputs::read_existing(const Deck& deck) {
  TableReader table(deck.get<std::filesystem::path>("place.existing"));
  auto given = deck.find<std::vector<std::string>>("density.columns");
  if (given &&
      !std::ranges::all_of(*given, [&](const std::string& name) { return table.find(name).has_value(); }))
    given.reset();
  const auto [columns, has_degrees] = find_coordinates(table, given);
  const int dimension = land.grid.dimension();
  if (std::ssize(columns) != dimension)
    throw InputError("it has {} coordinates, but the grid has {} axes", columns.size(), dimension);
  const Reprojection to_grid(has_degrees ? lon_lat_crs() : "", land.crs);
  const bool has_latitudes = has_degrees || is_lon_lat(land.crs);
  const auto name = table.find("name");
  while (table.next()) {
    Place& place = options.existing.emplace_back();
    for (int axis = 0; axis < dimension; ++axis) place[axis] = table.finite_number(columns[axis]);
    if (has_latitudes) require_latitude(table, place[1]);
    Vertex vertex{place[0], place[1]};
    if (!to_grid.apply({&vertex, 1}) ||
        std::max({std::abs(place[0]), std::abs(place[1]), std::abs(place[2])}) > 1e70)
      throw InputError("{}: it has no place in the grid's coordinates", table.place());
    std::ranges::copy(vertex, place.begin());
    if (name) names.push_back(table.text(*name));
  }
  if (options.existing.empty()) throw InputError("it lists no facility");
}

facility::Placement PlaceInputs::placement() const {
  if (points.empty()) return {land.grid, surface, land.density, options};
  const facility::Demand demand = [this](const auto& visit) { std::ranges::for_each(points, visit); };
  return {land.grid, surface, demand, options};
}

}  // namespace equipart
