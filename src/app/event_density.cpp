#include "app/event_density.hpp"

#include <cmath>

#include "app/event_survey.hpp"
#include "app/grid_inputs.hpp"
#include "equipart/io/projection.hpp"
#include "estimation/bandwidth.hpp"

namespace equipart {
namespace {

using Numbers = std::vector<double>;

/// The extent of the mask's polygons, if they are in the events' coordinates.
std::optional<Extent> extent_of_mask(const Comm& comm, const Deck& deck, const EventTable& events) {
  const auto path = deck.find<std::filesystem::path>("grid.mask_file");
  std::optional<Extent> extent;
  comm.agree([&] {
    if (!path || events.dimension != 2 || !is_vector_file(*path)) return;
    Layer layer = read_layer(*path, deck.find<std::string>("grid.mask_dataset"));
    extent = events.is_lon_lat ? compute_lon_lat_extent(std::move(layer)) : layer.extent();
  });
  return extent;
}

/// With a margin of a twentieth, so that the walls are not on the outermost events.
Geometry box_around(const EventSurvey& survey, const EventTable& events) {
  Geometry box{.dimension = events.dimension};
  for (int axis = 0; axis < box.dimension; ++axis) {
    const auto [low, high] = survey.ranges[axis];
    const double margin = high > low ? (high - low) / 20 : 0.5;
    box.lower[axis] = low - margin;
    box.upper[axis] = high + margin;
  }
  if (events.is_lon_lat) {
    const double excess =
        std::clamp((box.upper[0] - box.lower[0] - 360) / 2, 0.0, survey.ranges[0].low - box.lower[0]);
    box.lower = {box.lower[0] + excess, std::max(box.lower[1], -90.0), 0};
    box.upper = {box.upper[0] - excess, std::min(box.upper[1], 90.0), 1};
  }
  return box;
}

KernelOptions read_options(const Deck& deck, const EventTable& events) {
  const auto& shapes = find_key("estimate.kernel").choices;
  KernelOptions options{
      .shape = static_cast<KernelShape>(std::ranges::find(shapes, deck.get<std::string>("estimate.kernel")) -
                                        shapes.begin()),
      .bandwidths = deck.find<Numbers>("estimate.bandwidth").value_or(Numbers{}),
      .keeps_mass = deck.get<std::string>("estimate.edges") == "keep",
      .times = deck.find<Numbers>("estimate.times").value_or(Numbers{})};
  options.is_spherical = events.is_lon_lat && options.bandwidths.size() < 2;
  if (options.bandwidths.size() == 1) options.bandwidths.resize(events.dimension, options.bandwidths[0]);
  if (std::ranges::adjacent_find(options.times, std::greater_equal()) != options.times.end())
    throw InputError("{} must ascend", deck.describe("estimate.times"));
  return options;
}

}  // namespace

EventDensity::EventDensity(const Comm& comm, const Deck& deck, EventTable events)
    : deck_(deck),
      events_(std::move(events)),
      crs_(events_.is_lon_lat ? lon_lat_crs() : ""),
      options_(read_options(deck, events_)) {
  const bool is_in_time = !options_.times.empty() || deck.gives("estimate.time_bandwidth");
  if (is_in_time) require_times(events_.has_times, "an estimate in time");
  const bool has_corner = deck.gives("grid.lower") || deck.gives("grid.upper");
  const auto outline = has_corner ? std::nullopt : extent_of_mask(comm, deck, events_);
  const bool is_placed = has_corner || outline;
  const auto survey_table = [&] {
    return deck.about("density.points", [&] { return survey_events(events_); });
  };
  EventSurvey survey = is_placed && !is_in_time ? EventSurvey{} : survey_table();
  if (survey.better_west && !is_placed) {
    events_.wrap_longitudes(*survey.better_west);
    survey = survey_table();
  }

  const bool suits_unit_box = deck.gives("grid.cells") && 2 * survey.in_unit_box > survey.count;
  Geometry box =
      is_placed || suits_unit_box ? Geometry{.dimension = events_.dimension} : box_around(survey, events_);
  if (outline)
    box.lower = {outline->low[0], outline->low[1], 0}, box.upper = {outline->high[0], outline->high[1], 1};
  geometry_ = read_geometry_around(deck, box);
  events_.wrap_longitudes(get_west_longitude(geometry_));
  geometry_.row_areas = true_row_areas(geometry_, crs_);
  if (!is_in_time) return;
  const auto period = deck.find<Numbers>("density.period").value_or(Numbers{INFINITY, INFINITY});
  options_.period = {std::isfinite(period[0]) ? period[0] : survey.ranges[3].low,
                     std::isfinite(period[1]) ? period[1] : survey.ranges[3].high};
  options_.time_bandwidth =
      deck.find<double>("estimate.time_bandwidth")
          .value_or(normal_bandwidth(survey.time_deviation, survey.effective_count, events_.dimension + 1));
}

Landscape EventDensity::blank_landscape(const Comm& comm, const Footprint& bytes) const {
  return {make_grid(comm, deck_, geometry_, crs_, bytes), !crs_.empty(), crs_};
}

KernelEstimate EventDensity::estimate_on(const Grid& grid) const {
  return deck_.about("density.points", [&] { return estimate_by_kernels(grid, events_.source, options_); });
}

}  // namespace equipart
