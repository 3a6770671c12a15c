#include "app/forest_ensembles.hpp"

#include <cmath>

#include "app/forest_results.hpp"
#include "equipart/io/table.hpp"
#include "numerics/regression.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_panels = 16;

/// Two columns of each member's table.
std::vector<Curve> read_curves(const Ensemble& ensemble, const char* file, const char* x, const char* y) {
  std::vector<Curve> curves;
  for (const fs::path& folder : ensemble.folders) {
    Curve& curve = curves.emplace_back();
    TableReader table(folder / file);
    for (const std::size_t first = table.column(x), second = table.column(y); table.next();) {
      curve.x.push_back(table.finite_number(first));
      curve.y.push_back(table.finite_number(second));
    }
  }
  return curves;
}

/// The mean of value(curve, index of its first point at x or past it, x), up to where some value is NaN.
template <class Value>
Curve mean_curve(const Ensemble& ensemble, const std::vector<Curve>& members,
                 const std::vector<double>& places, const Value& value) {
  Curve curve{ensemble.label()};
  for (const double x : places) {
    std::vector<double> sample;
    sample.reserve(members.size());
    for (const Curve& member : members)
      sample.push_back(value(member, std::ranges::lower_bound(member.x, x) - member.x.begin(), x));
    const Mean mean = mean_of(sample);
    if (std::isnan(mean.value)) break;
    curve.x.push_back(x);
    curve.y.push_back(mean.value);
    curve.error.push_back(mean.error);
  }
  return curve;
}

Curve mean_yield(const Ensemble& ensemble) {
  constexpr int steps = 1000;
  std::vector<double> densities;
  for (int n = 0; n <= steps; ++n) densities.push_back(1.0 * n / steps);
  const auto between = [](const Curve& curve, std::size_t next, double x) -> double {
    if (next == curve.x.size()) return NAN;
    if (next == 0) return curve.y[0];
    return std::lerp(curve.y[next - 1], curve.y[next],
                     (x - curve.x[next - 1]) / (curve.x[next] - curve.x[next - 1]));
  };
  return mean_curve(ensemble, read_curves(ensemble, "yield.csv", "density", "yield"), densities, between);
}

Curve mean_tail(const Ensemble& ensemble) {
  constexpr double growth = 1.05;
  const std::vector<Curve> members = read_curves(ensemble, "events.csv", "size", "tail");
  std::vector<double> sizes{1};
  for (const Curve& member : members) {
    while (!member.x.empty() && std::ceil(growth * sizes.back()) <= member.x.back())
      sizes.push_back(std::ceil(growth * sizes.back()));
  }
  const auto step = [](const Curve& curve, std::size_t next, double /*size*/) {
    return next < curve.y.size() ? curve.y[next] : 0;
  };
  return mean_curve(ensemble, members, sizes, step);
}

Panel panel_of(const Ensemble& ensemble) {
  const Raster result(MPI_COMM_SELF, ensemble.folders.front() / "result.h5", {.dataset = "trees"});
  const Grid grid(MPI_COMM_SELF, result.info().geometry);
  const int middle = grid.geometry().cells[2] / 2;
  Image image = thumbnail(grid, result.read(grid.owned().with(2, {middle, middle + 1})).values);
  const Scale colours = tree_colours(image);
  return {ensemble.label(), std::move(image), colours};
}

void write_chart(const Run& sweep, const std::string& name, std::string table, const Chart& chart) {
  for (const Curve& curve : chart.curves) {
    for (std::size_t n = 0; n < curve.x.size(); ++n)
      table += fmt::format("{},{},{},{}\n", csv_cell(curve.label), curve.x[n], curve.y[n], curve.error[n]);
  }
  replace_text(sweep.line().folder / (name + ".csv"), table);
  if (sweep.deck().get<bool>("output.plots"))
    replace_file(sweep.line().folder / (name + ".png"),
                 [&](const fs::path& path) { plot_charts(path, {chart}); });
}

}  // namespace

void compare_forests(const Run& sweep, std::span<const Ensemble> ensembles) {
  Chart yields = yield_chart();
  std::vector<Curve> tails;
  double largest = 1, rarest = 1;
  for (const Ensemble& ensemble : ensembles) {
    if (sweep.deck().with(ensemble.values).get<std::string>("forest.method") == "greedy")
      yields.curves.push_back(mean_yield(ensemble));
    largest = std::max(largest, tails.emplace_back(mean_tail(ensemble)).x.back());
    rarest = std::min(rarest, tails.back().y.back());
  }
  Chart events = event_chart(largest, rarest);
  events.curves = std::move(tails);
  if (!yields.curves.empty()) write_chart(sweep, "mean_yield", "ensemble,density,yield,error\n", yields);
  write_chart(sweep, "mean_events", "ensemble,size,tail,error\n", events);

  if (!sweep.deck().get<bool>("output.plots")) return;
  std::vector<Panel> panels;
  for (const Ensemble& ensemble : ensembles.first(std::min(ensembles.size(), most_panels)))
    panels.push_back(panel_of(ensemble));
  replace_file(sweep.line().folder / "forests.png", [&](const fs::path& path) { plot_panels(path, panels); });
}

}  // namespace equipart
