#include "app/event_table.hpp"

#include "equipart/space/field.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

struct Layout {
  CoordinateColumns places;
  std::optional<std::size_t> weight, time;
  std::optional<Interval> period;
};

/// The column that the key names. If it is absent, the first of the usual ones that is there.
std::optional<std::size_t> optional_column(const Deck& deck, std::string_view key, const TableReader& table,
                                           const std::vector<std::string>& usual) {
  if (const auto name = deck.find<std::string>(key))
    return *name == "none" ? std::nullopt
                           : std::optional(deck.about(key, [&] { return table.column(*name); }));
  for (const std::string& name : usual) {
    if (const auto found = table.find(name)) return found;
  }
  return std::nullopt;
}

Layout layout_of(const Deck& deck, const TableReader& table, bool needs_times) {
  Layout layout{
      .places = {},
      .weight = weight_column(deck, table),
      .time = needs_times || deck.gives("density.time_column") ? time_column(deck, table) : std::nullopt,
      .period = {}};
  layout.places = deck.about("density.columns", [&] {
    return find_coordinates(table, deck.find<std::vector<std::string>>("density.columns"),
                            {layout.weight, layout.time});
  });
  if (const auto period = deck.find<std::vector<double>>("density.period")) {
    if (period->size() != 2 || !(period->front() < period->back()))
      throw InputError("{} must be a start and a later end", deck.describe("density.period"));
    require_times(layout.time.has_value(), deck.describe("density.period"));
    layout.period = {period->front(), period->back()};
  }
  return layout;
}

/// Empty at the end of the table.
void read_batch(TableReader& table, const Layout& layout, Events& events) {
  constexpr std::size_t batch = 1 << 15;
  for (std::vector<double>& values : events.places) values.clear();
  events.weights.clear();
  events.times.clear();
  while (events.size() < batch && table.next()) {
    if (layout.time) {
      const double time = table.time(*layout.time);
      if (layout.period && !(layout.period->low <= time && time < layout.period->high)) continue;
      events.times.push_back(time);
    }
    for (std::size_t axis = 0; axis < layout.places.columns.size(); ++axis)
      events.places[axis].push_back(table.finite_number(layout.places.columns[axis]));
    if (layout.places.is_lon_lat) require_latitude(table, events.places[1].back());
    if (layout.weight) events.weights.push_back(read_weight(table, *layout.weight));
  }
}

}  // namespace

void broadcast(const Comm& comm, Events& events, int sender) {
  for (std::vector<double>& values : events.places) comm.broadcast(values, sender);
  comm.broadcast(events.weights, sender);
  comm.broadcast(events.times, sender);
}

void require_latitude(const TableReader& table, double latitude) {
  if (std::abs(latitude) > 90)
    throw InputError("{}: the latitude is {}; are longitude and latitude swapped?", table.place(), latitude);
}

std::optional<std::size_t> time_column(const Deck& deck, const TableReader& table) {
  return optional_column(deck, "density.time_column", table, {"t", "date", "time"});
}

std::optional<std::size_t> weight_column(const Deck& deck, const TableReader& table) {
  return optional_column(deck, "density.weight", table, {"weight"});
}

double read_weight(const TableReader& table, std::size_t column) {
  const double weight = table.finite_number(column);
  if (weight < 0) throw InputError("{}: the weight is {}, and must not be negative", table.place(), weight);
  return weight;
}

EventTable::EventTable(const Comm& comm, const Deck& deck, std::string_view key, Run* clock) {
  const auto path = deck.get<fs::path>(key);
  const bool needs_times = key != "density.points" || deck.get<std::string>("estimate.method") != "kernel" ||
                           deck.gives("density.period") || deck.gives("estimate.times") ||
                           deck.gives("estimate.time_bandwidth");
  Layout layout;
  comm.agree([&] { layout = layout_of(deck, TableReader(path), needs_times); });
  dimension = static_cast<int>(layout.places.columns.size());
  is_lon_lat = layout.places.is_lon_lat;
  has_times = layout.time.has_value();
  set_source([=](const std::function<void(const Events&)>& visit) {
    std::unique_ptr<TableReader> table;
    Events events;
    const auto read = [&] {
      comm.on_root([&] {
        if (!table) table = std::make_unique<TableReader>(path);
        read_batch(*table, layout, events);
      });
      broadcast(comm, events);
      return events.size() > 0;
    };
    while (clock != nullptr ? clock->timed(Phase::read, read) : read()) visit(events);
  });
}

void EventTable::set_source(EventSource read) {
  source = [west = is_lon_lat ? west_ : nullptr,
            read = std::move(read)](const std::function<void(const Events&)>& visit) {
    if (!west || !*west) return read(visit);
    read([&](const Events& batch) {
      const auto is_wrapped = [&](double longitude) {
        return wrap_longitude(longitude, **west) == longitude;
      };
      if (std::ranges::all_of(batch.places[0], is_wrapped)) return visit(batch);
      Events wrapped = batch;
      for (double& longitude : wrapped.places[0]) longitude = wrap_longitude(longitude, **west);
      visit(wrapped);
    });
  };
}

void EventTable::project_onto(const Comm& comm, const Geometry& grid) {
  if (!is_lon_lat || grid.crs.empty()) return;
  PointProjection projection;
  comm.agree([&] { projection = {lon_lat_crs(), grid}; });
  source = [projection, read = source](const std::function<void(const Events&)>& visit) {
    read([&](Events batch) {
      project_events(projection, batch);
      visit(batch);
    });
  };
}

void project_events(const PointProjection& projection, Events& events) {
  Path points(events.size());
  for (std::size_t index = 0; index < points.size(); ++index)
    points[index] = {events.places[0][index], events.places[1][index]};
  static_cast<void>(projection.apply(points));
  for (std::size_t index = 0; index < points.size(); ++index) {
    for (const int axis : {0, 1}) events.places[axis][index] = std::min(points[index][axis], 1e100);
  }
}

void require_times(bool has_times, std::string_view subject) {
  if (!has_times)
    throw InputError("{} needs the events' times; name their column with density.time_column", subject);
}

}  // namespace equipart
