#include "app/time_series.hpp"

#include <cmath>

namespace equipart {
namespace {

constexpr int most_curves = 7, plot_columns = 500;

Chart as_curves(const TimeSeries& series, const std::string& name) {
  Chart chart{
      {series.description + (series.aim.empty() ? "" : "; dashed, with the true density"), "t", name}};
  const Image& first = series.rows[0];
  for (int cell = 0; cell < first.width; ++cell) {
    Curve curve{fmt::format("x = {:.3g}", std::lerp(first.x.low, first.x.high, (cell + 0.5) / first.width)),
                series.times};
    for (const Image& row : series.rows) curve.y.push_back(row.values[cell]);
    chart.curves.push_back(std::move(curve));
  }
  for (int cell = 0; const double aim : series.aim)
    chart.curves.push_back({.x = {series.times.front(), series.times.back()},
                            .y = {aim, aim},
                            .style = Curve::Style::dashed,
                            .colour_of = cell++});
  return chart;
}

/// Linear between the times.
Image as_image(const TimeSeries& series) {
  const std::vector<double>& times = series.times;
  Image image{plot_columns, series.rows[0].width, {times.front(), times.back()}, series.rows[0].x};
  for (int cell = 0; cell < image.height; ++cell) {
    for (int column = 0, next = 1; column < plot_columns; ++column) {
      const double time = std::lerp(times.front(), times.back(), (column + 0.5) / plot_columns);
      while (times[next] < time) ++next;
      image.values.push_back(std::lerp(series.rows[next - 1].values[cell], series.rows[next].values[cell],
                                       (time - times[next - 1]) / (times[next] - times[next - 1])));
    }
  }
  image.keeps_shape = false;
  return image;
}

}  // namespace

void TimeSeries::plot(const std::filesystem::path& path, const std::string& name) const {
  if (rows[0].width <= most_curves) return plot_charts(path, {as_curves(*this, name)});
  const Image image = as_image(*this);
  // The tails of a density would take up most of a logarithmic scale.
  Scale colours = Scale::fitting(image.values);
  if (colours.logarithmic) colours = {{0, colours.range.high}};
  plot_image(path, image, {description, "t", "x", name}, colours);
}

}  // namespace equipart
