#include "app/forest_results.hpp"

#include <cmath>

#include "equipart/forest/statistics.hpp"

namespace equipart {
namespace {

using Style = Curve::Style;

Curve curve_of(const PowerFit& fit) {
  const auto at = [&](double x) { return fit.factor * std::pow(x, fit.exponent); };
  return {fmt::format("slope {:.2f} ± {:.2f}", fit.exponent, fit.confidence.high - fit.exponent),
          {fit.range.low, fit.range.high},
          {at(fit.range.low), at(fit.range.high)},
          Style::dashed};
}

void summarise(Summary& summary, const std::string& name, const PowerFit& fit) {
  summary.add(name + "_exponent", fit.exponent);
  summary.add(name + "_interval", std::vector{fit.confidence.low, fit.confidence.high});
  summary.add(name + "_range", std::vector{fit.range.low, fit.range.high});
}

/// The steps of Pr(event >= size).
Curve tail_curve(std::string label, const Census& census) {
  const std::vector<double> tail = event_tail(census);
  Curve curve{std::move(label)};
  for (std::size_t n = 0; n < tail.size(); ++n) {
    curve.x.insert(curve.x.end(), {n > 0 ? census.classes[n - 1].size : 1, census.classes[n].size});
    curve.y.insert(curve.y.end(), 2, tail[n]);
  }
  return curve;
}

void add_trees(Results& results, const Grid& grid, const Field& trees, double yield) {
  const Quantity quantity{.name = "trees", .description = "1 for a tree, 0 for a break", .has_gaps = true};
  const Block<double> cells = results.cells(trees);
  results.store(quantity, cells);
  results.export_raster(quantity, cells);
  if (!results.wants_plots()) return;
  const Image image = thumbnail(grid, cells);
  results.plot(
      "trees", image,
      {.title = fmt::format("Forest with a yield of {:.4f}", yield), .value = "share of cells with a tree"},
      grid.dimension() == 1 ? Scale{{-0.05, 1.05}} : tree_colours(image));
}

void add_yield(Results& results, const std::vector<YieldPoint>& trail, bool is_a_path, YieldPoint chosen) {
  std::string table = "density,yield\n";
  Curve curve{.label = "on the way", .style = is_a_path ? Style::solid : Style::dots};
  for (const auto [density, yield] : trail) {
    table += fmt::format("{},{}\n", density, yield);
    curve.x.push_back(density);
    curve.y.push_back(yield);
  }
  results.write_text("yield.csv", table);
  if (!results.wants_plots()) return;
  Chart chart = yield_chart();
  chart.curves = {curve, {"the result", {chosen.density}, {chosen.yield}, Style::dots}};
  if (trail.front().density > 0) chart.x_scale = chart.y_scale = std::nullopt;
  results.plot("yield", {chart});
}

void add_events(Results& results, const ForestScores& scores) {
  const std::vector<double> tail = event_tail(scores.own);
  std::string table = "size,stands,chance,tail\n";
  for (std::size_t n = 0; const SizeClass& some : scores.own.classes)
    table += fmt::format("{},{},{},{}\n", some.size, some.stands, some.chance, tail[n++]);
  results.write_text("events.csv", table);
  const auto fit = fit_event_tail(scores.own);
  if (fit) summarise(results.summary(), "tail", *fit);
  if (!results.wants_plots() || tail.empty()) return;

  const auto rarest =
      std::ranges::find_if(tail.rbegin(), tail.rend(), [](double chance) { return chance > 0; });
  Chart chart = event_chart(scores.own.classes.back().size, rarest != tail.rend() ? *rarest : 1);
  chart.curves = {tail_curve("this forest", scores.own)};
  if (fit) chart.curves.push_back(curve_of(*fit));
  if (scores.other) chart.curves.push_back(tail_curve("under the other density", *scores.other));
  // Below its smallest likely event, the tail is flat.
  const auto drop = std::ranges::find_if(tail, [&](double chance) { return chance < 0.99 * tail[0]; });
  chart.x_scale->range.low =
      std::max(scores.own.classes[std::max(drop - tail.begin(), std::ptrdiff_t{1}) - 1].size / 4, 1.0);
  results.plot("events", {chart});
}

void add_breaks(Results& results, const std::vector<ChanceBand>& bands) {
  std::string table = "chance,cells,break_density,theory\n";
  Curve found{.label = "this forest", .style = Style::dots}, theory{.label = "theory"};
  for (const ChanceBand& band : bands) {
    table +=
        fmt::format("{},{},{},{}\n", band.chance, band.sites, band.break_density, band.theory_break_density);
    theory.x.push_back(band.chance);
    theory.y.push_back(band.theory_break_density);
    found.y.push_back(band.break_density > 0 ? band.break_density : NAN);
  }
  results.write_text("breaks.csv", table);
  const auto fit = fit_break_density(bands);
  if (fit) summarise(results.summary(), "break", *fit);
  if (!results.wants_plots() || bands.size() < 2) return;

  found.x = theory.x;
  Interval shown{theory.y.front(), theory.y.back()};
  for (const double value : found.y) shown = {std::min(shown.low, value), std::max(shown.high, value)};
  Chart chart{{"Breaks against risk", "chance of the spark on a cell", "share of cells that are breaks"},
              {found, theory},
              Scale{{theory.x.front() / 1.2, theory.x.back() * 1.2}, true},
              Scale{{shown.low / 1.2, shown.high * 1.2}, true}};
  if (fit) chart.curves.push_back(curve_of(*fit));
  results.plot("breaks", {chart});
}

}  // namespace

Scale tree_colours(const Image& trees) {
  std::vector<double> broken{0.99};
  std::ranges::copy_if(trees.values, std::back_inserter(broken), [](double share) { return share < 1; });
  const auto bare = broken.begin() + std::ssize(broken) / 5;
  std::ranges::nth_element(broken, bare);
  return {{*bare, 1}};
}

Chart yield_chart() {
  return {{"Yield against density", "share of cells with a tree", "yield"}, {}, Scale{{0, 1}}, Scale{{0, 1}}};
}

Chart event_chart(double largest, double rarest) {
  return {{"Sizes of fires", "trees burnt, s", "Pr(event ≥ s)"},
          {},
          Scale{{1, 2 * largest}, true},
          Scale{{std::clamp(rarest / 2, 1e-10, 0.05), 1.5}, true}};
}

void add_forest(Results& results, const Landscape& land, const ForestDesign& design, bool trail_is_a_path,
                const ForestScores& scores) {
  const Census& census = scores.own;
  Summary& summary = results.summary();
  summary.add("yield", census.yield);
  summary.add("trees", census.trees);
  summary.add("tree_density", census.point().density);
  summary.add("stands", census.stands);
  summary.add("mean_event", census.mean_event);
  summary.add("largest_event",
              census.classes.empty() ? 0 : std::int64_t{std::llround(census.classes.back().size)});
  if (scores.other) {
    summary.add("other_yield", scores.other->yield);
    summary.add("other_mean_event", scores.other->mean_event);
  }
  results.add(quantities::density, results.cells(land.density));
  add_trees(results, land.grid, design.trees, census.yield);
  if (!design.trail.empty()) add_yield(results, design.trail, trail_is_a_path, census.point());
  add_events(results, scores);
  add_breaks(results, breaks_by_chance(land.grid, land.density, design.trees));
}

}  // namespace equipart
