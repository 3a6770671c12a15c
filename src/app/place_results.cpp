#include "app/place_results.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "equipart/facility/theory.hpp"
#include "equipart/io/outlines.hpp"
#include "equipart/io/projection.hpp"
#include "equipart/io/table.hpp"

namespace equipart {
namespace {

struct Column {
  std::string name;
  std::vector<double> values;
};

/// Empty for NaN.
std::string in_digits(double value) {
  return std::isfinite(value) ? fmt::format(FMT_COMPILE("{}"), value) : "";
}

/// Longitude and latitude on WGS 84 where the grid has a coordinate system, and else x and y.
Path map_places(const PlaceInputs& inputs, const facility::Plan& plan) {
  Path places(plan.sites.size());
  for (std::size_t n = 0; n < places.size(); ++n) places[n] = {plan.sites[n][0], plan.sites[n][1]};
  static_cast<void>(Reprojection(inputs.land.crs, lon_lat_crs()).apply(places));  // some may be off the globe
  return places;
}

std::vector<Column> columns_of(const PlaceInputs& inputs, const PlaceAnswer& answer, const Path& places) {
  const facility::Plan& plan = answer.plan;
  std::vector<Column> columns;
  const auto add = [&](const std::string& name, const auto& value_of) {
    std::vector<double> values(plan.sites.size());
    for (std::size_t n = 0; n < values.size(); ++n) values[n] = static_cast<double>(value_of(n));
    columns.push_back({name, std::move(values)});
  };
  for (int axis = 0; axis < inputs.land.grid.dimension(); ++axis)
    add(axis_names()[axis], [&](std::size_t n) { return plan.sites[n][axis]; });
  add("population", [&](std::size_t n) { return plan.populations[n] * inputs.people_per_weight(); });
  columns.push_back({"area", answer.served.areas});
  columns.push_back({"mean_distance", plan.mean_distances});
  columns.push_back({"max_distance", plan.max_distances});
  add("id", [](std::size_t n) { return n; });
  add("existing", [&](std::size_t n) { return n < inputs.options.existing.size(); });
  for (int axis = 0; axis < 2 && !inputs.land.crs.empty() && !is_lon_lat(inputs.land.crs); ++axis)
    add(axis == 0 ? "lon" : "lat", [&](std::size_t n) { return places[n][axis]; });
  return columns;
}

std::string as_csv(const std::vector<Column>& columns, const std::vector<std::string>& names) {
  std::string text;
  for (const Column& column : columns) text += column.name + ',';
  if (!names.empty()) text += "name,";
  text.back() = '\n';
  for (std::size_t n = 0; n < columns[0].values.size(); ++n) {
    for (const Column& column : columns) text += in_digits(column.values[n]) + ',';
    if (!names.empty()) text += (n < names.size() ? csv_cell(names[n]) : "") + ',';
    text.back() = '\n';
  }
  return text;
}

/// One feature for each facility, without a shape yet.
Layer as_layer(const std::vector<Column>& columns, const std::vector<std::string>& names) {
  using Json = nlohmann::json;
  Layer layer{.features = std::vector<Feature>(columns[0].values.size())};
  for (const Column& column : columns) layer.fields.push_back(column.name);
  layer.fields.emplace_back("name");
  for (std::size_t n = 0; n < layer.features.size(); ++n) {
    auto& properties = layer.features[n].properties;
    properties.resize(layer.fields.size());
    for (std::size_t field = 0; field < columns.size(); ++field)
      properties[field].json = in_digits(columns[field].values[n]);
    if (n < names.size())
      properties.back().json = Json(names[n]).dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return layer;
}

void add_figures(Summary& summary, const PlaceInputs& inputs, const PlaceAnswer& answer) {
  const facility::Plan& plan = answer.plan;
  const std::size_t existing = inputs.options.existing.size();
  summary.add("facilities", std::int64_t{std::ssize(plan.sites)});
  if (existing > 0) summary.add("existing", static_cast<std::int64_t>(existing));
  summary.add("cost", plan.cost);
  summary.add("bound", answer.asymptotic_cost);
  summary.add("cost_over_bound", plan.cost / answer.asymptotic_cost);
  // The cost goes as k^(-m/N), so this is what one more facility saves.
  const int dimension = inputs.land.grid.dimension(), power = inputs.options.power;
  summary.add("multipliers",
              std::vector{plan.cost * power / dimension / static_cast<double>(plan.sites.size())});
  summary.add("mean_distance", plan.mean_distance);
  double furthest = 0;
  for (const double distance : plan.max_distances) furthest = std::fmax(furthest, distance);
  summary.add("max_distance", furthest);
  if (inputs.surface.is_globe()) summary.add("distance_unit", std::string("km"));
  if (const auto exponent = facility::measured_exponent(std::span(plan.populations).subspan(existing),
                                                        std::span(answer.served.areas).subspan(existing))) {
    summary.add("exponent", exponent->value);
    summary.add("exponent_margin", exponent->margin);
  }
  summary.add("exponent_theory", facility::ideal_exponent(dimension, power));
  summary.add("passes", std::int64_t{plan.report.iterations});
}

void notice_idlers(const Run& run, const PlaceInputs& inputs, const facility::Plan& plan) {
  const auto first_new = plan.populations.begin() + std::ssize(inputs.options.existing);
  if (const auto idle = std::count(plan.populations.begin(), first_new, 0.0))
    run.notice(
        fmt::format("{} of the existing facilities serve nobody; are they in the grid's coordinates?", idle));
  if (const auto idle = std::count(first_new, plan.populations.end(), 0.0))
    run.notice(
        fmt::format("{} of the new facilities serve nobody, as every populated place already has one", idle));
}

void notice_unused_populations(const Run& run) {
  const auto path = run.deck().find<std::filesystem::path>("density.points");
  if (!path || run.deck().gives("density.weight")) return;
  run.comm().on_root([&] {
    if (const TableReader table(*path); table.find("population") && !table.find("weight"))
      run.notice("each point counts as one; set density.weight=population to weigh them by that column");
  });
}

}  // namespace

void add_facilities(Run& run, Results& results, const PlaceInputs& inputs, const PlaceAnswer& answer) {
  const Grid& grid = inputs.land.grid;
  add_figures(results.summary(), inputs, answer);
  notice_idlers(run, inputs, answer.plan);
  notice_unused_populations(run);
  results.store(quantities::density, results.cells(inputs.land.density));
  const Quantity served{
      .name = "service_area", .description = "The id of the nearest facility", .has_gaps = true};
  results.store(served, answer.served.nearest);
  results.export_raster(served, answer.served.nearest);

  std::string table, points;
  Layer layer;
  run.comm().on_root([&] {
    const Path places = map_places(inputs, answer.plan);
    const std::vector<Column> columns = columns_of(inputs, answer, places);
    table = as_csv(columns, inputs.names);
    layer = as_layer(columns, inputs.names);
    layer.crs = inputs.land.crs.empty() ? "" : lon_lat_crs();
    for (std::size_t n = 0; n < places.size(); ++n) {
      if (std::isfinite(places[n][0])) layer.features[n].shape = {Shape::Kind::points, {{{places[n]}}}};
    }
    points = as_geojson(layer);
  });
  results.write_text("facilities.csv", table);
  results.write_text("facilities.geojson", points);

  if (grid.dimension() != 2 ||
      !run.deck().find<bool>("place.outlines").value_or(grid.geometry().cell_count() <= 1 << 22))
    return;
  std::vector<Shape> outlines = outlines_of(grid, answer.served.nearest, answer.plan.sites.size());
  for (std::size_t n = 0; n < outlines.size(); ++n) layer.features[n].shape = std::move(outlines[n]);
  layer.crs = inputs.land.crs;
  results.write_text("service_areas.geojson", as_geojson(layer));
}

}  // namespace equipart
