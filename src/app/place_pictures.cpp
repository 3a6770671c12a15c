#include <cmath>

#include "app/place_results.hpp"
#include "equipart/facility/theory.hpp"
#include "equipart/transform/transform.hpp"
#include "equipart/transform/warp.hpp"

namespace equipart {
namespace {

using facility::Place;

CornerMap identity_on(const Grid& grid) {
  CornerMap map;
  const Box corners = grid.owned().grown(grid.dimension(), 0, 1);
  for (int axis = 0; axis < std::min(grid.dimension(), 2); ++axis) {
    Block<double>& places = map.emplace_back(corners);
    for_each_row(corners, [&](int j, int k) {
      for (int i = corners[0].begin; i < corners[0].end; ++i)
        *places.at(i, j, k) = grid.geometry().corner(axis, axis == 0 ? i : j);
    });
  }
  return map;
}

/// Blanks the pixels on the borders of the service areas.
void rule_borders(Image& image, const Image& areas) {
  const auto differ = [&](int a, int b) { return std::abs(areas.values[a] - areas.values[b]) > 0; };
  for (int row = 1; row < image.height; ++row) {
    for (int pixel = row * image.width + 1; pixel < (row + 1) * image.width; ++pixel) {
      if (differ(pixel, pixel - 1) || differ(pixel, pixel - image.width)) image.values[pixel] = NAN;
    }
  }
}

/// In 1D: the density as a curve, with the facilities on it.
void draw_line(Results& results, const std::string& name, const Labels& labels, const Image& image,
               std::span<const Place> sites) {
  Curve density{.label = "density", .y = image.values},
      dots{.label = "facilities", .style = Curve::Style::dots};
  for (int i = 0; i < image.width; ++i)
    density.x.push_back(std::lerp(image.x.low, image.x.high, (i + 0.5) / image.width));
  for (std::size_t n = 0; n < sites.size() && !image.values.empty(); ++n) {
    dots.x.push_back(sites[n][0]);
    dots.y.push_back(image.values[static_cast<int>(
        std::clamp(image.width * Scale{image.x}.place(sites[n][0]), 0.0, image.width - 1.0))]);
  }
  results.plot(name, {{{labels.title, labels.x, labels.value}, {density, dots}, Scale{image.x}}});
}

/// The density where the map takes it, with the facilities whose service areas show.
void draw_map(Results& results, const std::string& name, Labels labels, const Scale& colours,
              const Landscape& land, const CornerMap& map, const Block<double>& nearest,
              std::span<const Place> sites) {
  Image image = mapped_thumbnail(land.grid, map, results.cells(land.density));
  if (land.grid.dimension() == 1) return draw_line(results, name, labels, image, sites);
  const Image areas = mapped_thumbnail(land.grid, map, nearest);
  std::vector<bool> shows(sites.size(), land.grid.dimension() == 2);
  for (const double id : areas.values) {
    if (id >= 0) shows[static_cast<std::size_t>(id)] = true;
  }
  const auto count = std::ranges::count(shows, true);
  if (count <= 3000) rule_borders(image, areas);
  Curve dots{.style = Curve::Style::dots};
  for (std::size_t n = 0; n < sites.size(); n += 1 + count / 20000) {
    if (shows[n]) dots.x.push_back(sites[n][0]), dots.y.push_back(sites[n][1]);
  }
  if (count > 20000) labels.title += fmt::format(", one in {} marked", 1 + count / 20000);
  results.plot(name, image, labels, colours, {dots});
}

void draw_exponent(Results& results, const PlaceInputs& inputs, const PlaceAnswer& answer) {
  constexpr std::size_t most_dots = 20000;
  const double exponent = facility::ideal_exponent(inputs.land.grid.dimension(), inputs.options.power);
  const std::vector<double>& areas = answer.served.areas;
  Curve dots{.label = "new facilities", .style = Curve::Style::dots};
  double level = 0;
  for (std::size_t n = inputs.options.existing.size(); n < areas.size(); n += 1 + areas.size() / most_dots) {
    if (answer.plan.populations[n] == 0 || areas[n] == 0) continue;
    dots.x.push_back(answer.plan.populations[n] * inputs.people_per_weight() / areas[n]);
    dots.y.push_back(1 / areas[n]);
    level += std::log(dots.y.back()) - exponent * std::log(dots.x.back());
  }
  if (dots.x.empty()) return;
  level = std::exp(level / static_cast<double>(dots.x.size()));
  const auto around = [](const std::vector<double>& values) {
    const auto [low, high] = std::ranges::minmax(values);
    return Scale{{low / 2, high * 2}, true};
  };
  const auto [low, high] = around(dots.x).range;
  const Curve theory{fmt::format("the theory's slope, {:.3g}", exponent),
                     {low, high},
                     {level * std::pow(low, exponent), level * std::pow(high, exponent)},
                     Curve::Style::dashed};
  results.plot("exponent",
               {{{"Density of facilities against that of population", "population / area", "1 / area"},
                 {dots, theory},
                 around(dots.x),
                 around(dots.y)}});
}

}  // namespace

void draw_facilities(Run& run, Results& results, const PlaceInputs& inputs, const PlaceAnswer& answer) {
  const Landscape& land = inputs.land;
  std::vector<Place> sites = answer.plan.sites;
  const Scale colours = Scale::fitting(thumbnail(land.grid, results.cells(land.density)).values);
  draw_map(results, "facilities", {"Facilities and their service areas", "x", "y", "density"}, colours, land,
           identity_on(land.grid), answer.served.nearest, sites);
  draw_exponent(results, inputs, answer);

  const auto evened = run.deck().get<std::string>("place.transform");
  if (evened == "none") return;
  const double exponent =
      evened == "population" ? 1 : facility::ideal_exponent(land.grid.dimension(), inputs.options.power);
  const CornerMap map = transform(land.grid, facility::raised(land.density, exponent)).map;
  CornerMap copied;
  for (const Block<double>& places : map) copy(places, places.box(), copied.emplace_back(places.box()));
  Warp(Grid(run.comm(), land.grid.geometry()), std::move(copied), Warp::Direction::forward).carry(sites);
  const std::string title =
      exponent == 1 ? "After the transform of p" : fmt::format("After the transform of p^{:.3g}", exponent);
  draw_map(results, "transformed", {title, "new x", "new y", "density before the transform"}, colours, land,
           map, answer.served.nearest, sites);
}

}  // namespace equipart
