#include "equipart/io/plot.hpp"

#include <cmath>

#include "io/canvas.hpp"

namespace equipart {
namespace {

using Side = Canvas::Side;

constexpr int left_margin = 120, top_margin = 50, bottom_margin = 66;
constexpr std::uint32_t blank = 0xe6e6e6;

/// Viridis (van der Walt and Smith, CC0), between nine of its colours.
std::uint32_t colour_at(double place) {
  static constexpr std::array<int, 9> stops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                            0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  const double position = std::clamp(place, 0.0, 1.0) * (stops.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  std::uint32_t colour = 0;
  for (const int shift : {0, 8, 16}) {
    const int from = stops[below] >> shift & 255, to = stops[below + 1] >> shift & 255;
    colour |= static_cast<std::uint32_t>(from + (to - from) * (position - static_cast<double>(below)))
              << shift;
  }
  return colour;
}

Colour as_colour(std::uint32_t rgb) {
  return {(rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0};
}

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
Colour line_colour(std::size_t index) {
  static constexpr std::array<Colour, 7> colours{{{0, 0.45, 0.70},
                                                  {0.84, 0.37, 0},
                                                  {0, 0.62, 0.45},
                                                  {0.80, 0.47, 0.65},
                                                  {0.90, 0.62, 0},
                                                  {0.34, 0.71, 0.91},
                                                  {0, 0, 0}}};
  return colours[index % colours.size()];
}

void decorate(Canvas& canvas, const Frame& frame, const Labels& labels) {
  canvas.outline(frame);
  canvas.axis(frame, Side::bottom, labels.x);
  canvas.axis(frame, Side::left, labels.y);
  canvas.text(labels.title, frame.left, frame.top - 22, 0, 18);
}

void paint_image(Canvas& canvas, const Frame& frame, const Image& image, const Scale& colours) {
  std::vector<std::uint32_t> pixels;
  pixels.reserve(image.values.size());
  for (int row = image.height - 1; row >= 0; --row) {
    for (const double value :
         std::span(image.values).subspan(static_cast<std::size_t>(row) * image.width, image.width))
      pixels.push_back(std::isnan(value) ? blank : colour_at(colours.place(value)));
  }
  canvas.fill(frame, std::move(pixels), image.width);
}

void add_colour_bar(Canvas& canvas, const Frame& beside, const Scale& colours, const std::string& label) {
  const Frame bar{beside.left + beside.width + 30, beside.top, 20, beside.height, {}, colours};
  std::vector<std::uint32_t> shades(256);
  for (int n = 0; n < 256; ++n) shades[n] = colour_at(1 - n / 255.0);
  canvas.fill(bar, std::move(shades), 1);
  canvas.outline(bar);
  canvas.axis(bar, Side::right, label);
}

/// Without the vertices that lie within a pixel of the last.
Canvas::Pixels outline_of(const Shape& shape, const Frame& frame) {
  Canvas::Pixels pixels;
  for_each_path(shape, [&](const Path& path) {
    pixels.push_back({NAN, NAN});
    for (const Vertex& vertex : path) {
      const auto pixel = frame.pixel(vertex[0], vertex[1]);
      const bool is_near = std::abs(pixel[0] - pixels.back()[0]) + std::abs(pixel[1] - pixels.back()[1]) < 1;
      if (!is_near || &vertex == &path.back()) pixels.push_back(pixel);
    }
  });
  return pixels;
}

void draw(Canvas& canvas, const Frame& frame, const Drawing& drawing, const Scale& colours) {
  const double width = drawing.shapes.size() > 500 ? 0.25 : 0.6;
  for (const auto& [shape, value] : drawing.shapes) {
    const Canvas::Pixels pixels = outline_of(*shape, frame);
    if (shape->kind == Shape::Kind::points) {
      canvas.stroke(pixels, line_colour(0), pixels.size() > 2000 ? 0.5 : 1.4, Curve::Style::dots);
      continue;
    }
    const std::uint32_t fill = std::isnan(value) ? blank : colour_at(colours.place(value));
    if (shape->kind == Shape::Kind::polygons) canvas.paint(pixels, as_colour(fill));
    canvas.stroke(pixels, {0.1, 0.1, 0.1}, width);
  }
  canvas.text(drawing.title, frame.left, frame.top - 22, 0, 18);
}

/// A thin extent is widened, so that both axes keep one scale.
Interval range_showing(const Extent& extent, int axis) {
  const double half = 0.505 * std::max({extent.side(axis), extent.side(1 - axis) / 4, 1e-300});
  return {extent.middle(axis) - half, extent.middle(axis) + half};
}

std::vector<double> all_of(const std::vector<Curve>& curves, std::vector<double> Curve::* coordinate) {
  std::vector<double> values;
  for (const Curve& curve : curves) values.append_range(curve.*coordinate);
  return values;
}

Scale with_headroom(Scale scale) {
  auto& [low, high] = scale.range;
  const double room = scale.logarithmic ? std::pow(high / low, 0.05) : 0.05 * (high - low);
  scale.range = scale.logarithmic ? Interval{low / room, high * room} : Interval{low - room, high + room};
  return scale;
}

Scale linear_over(const std::vector<Curve>& curves) {
  const std::vector<double> values = all_of(curves, &Curve::x);
  if (values.empty()) return {};
  const auto [low, high] = std::ranges::minmax(values);
  const Scale tight{{low, high > low ? high : low + 1}};
  return curves[0].style == Curve::Style::dots ? with_headroom(tight) : tight;
}

}  // namespace

std::array<int, 2> plot_area_for(Interval x, Interval y) {
  constexpr double widest = 1000, tallest = 760;
  // A box of more than 5 to 1 is drawn squatter than it is.
  const double aspect = std::clamp((x.high - x.low) / (y.high - y.low), 0.2, 5.0);
  const double width = std::min(widest, tallest * aspect);
  return {static_cast<int>(width), static_cast<int>(width / aspect)};
}

void plot_image(const std::filesystem::path& path, const Image& image, const Labels& labels,
                const Scale& colours, const std::vector<Curve>& lines) {
  const auto [width, height] =
      image.keeps_shape ? plot_area_for(image.x, image.y) : plot_area_for({0, 2}, {0, 1});
  Canvas canvas(left_margin + std::max(width, 440) + 180, top_margin + height + bottom_margin);
  const Frame frame{left_margin, top_margin, 1.0 * width, 1.0 * height, {image.x}, {image.y}};
  paint_image(canvas, frame, image, colours);
  for (const Curve& line : lines) {
    const bool has_dots = line.style == Curve::Style::dots;
    const double size = std::clamp(24 / std::sqrt(line.x.size() + 1), 0.5, 3.0);
    if (has_dots) canvas.curve(frame, line, {1, 1, 1}, 1.4 * size);
    canvas.curve(frame, line, has_dots ? Colour{0.75, 0, 0.1} : Colour{0, 0, 0, 0.45}, has_dots ? size : 0.7);
  }
  decorate(canvas, frame, labels);
  add_colour_bar(canvas, frame, colours, labels.value);
  canvas.save(path);
}

void plot_panels(const std::filesystem::path& path, const std::vector<Panel>& panels) {
  constexpr int side = 512, gap = 24, title = 40;
  const auto count = static_cast<int>(panels.size()), rows = (count + 3) / 4,
             columns = (count + rows - 1) / rows;
  Canvas canvas(gap + columns * (side + gap), rows * (title + side) + gap);
  for (int n = 0; const auto& [name, image, colours] : panels) {
    const auto [width, height] = plot_area_for(image.x, image.y);
    const double shrink = 1.0 * side / std::max(width, height);
    const int row = n / columns, column = n++ % columns;
    const Frame frame{1.0 * gap + column * (side + gap),
                      1.0 * title + row * (title + side),
                      width * shrink,
                      height * shrink,
                      {},
                      {}};
    paint_image(canvas, frame, image, colours);
    canvas.outline(frame);
    canvas.text(name, frame.left, frame.top - 16, 0, 18);
  }
  canvas.save(path);
}

void plot_drawings(const std::filesystem::path& path, const std::vector<Drawing>& drawings,
                   const Extent& extent, const Scale& colours, const std::string& value) {
  constexpr int gap = 20;
  const auto range = [&](int axis) { return range_showing(extent, axis); };
  const auto [width, height] = plot_area_for(range(0), range(1));
  const int count = static_cast<int>(drawings.size()), rows = width > 1.25 * height ? count : 1,
            columns = count / rows;
  Canvas canvas(gap + columns * (width + gap) + (value.empty() ? 0 : 130),
                rows * (top_margin + height) + gap);
  Frame frame{gap, top_margin, 1.0 * width, 1.0 * height, {range(0)}, {range(1)}};
  for (int n = 0; n < count; ++n) {
    frame.left = gap + n % columns * (width + gap);
    frame.top = top_margin + (rows > 1 ? n : 0) * (top_margin + height);
    draw(canvas, frame, drawings[n], colours);
  }
  if (!value.empty()) add_colour_bar(canvas, frame, colours, value);
  canvas.save(path);
}

void plot_sketch(const std::filesystem::path& path, Sketch sketch) {
  constexpr int gap = 20;
  Extent extent;
  std::vector<double> values;
  for (const auto& [from, to, value] : sketch.marks)
    extent.add(from), extent.add(to), values.push_back(value);
  const Scale colours = Scale::for_colours(std::move(values));
  const Interval x = range_showing(extent, 0), y = range_showing(extent, 1);
  const auto [width, height] = plot_area_for(x, y);
  Canvas canvas(std::max(width, 520) + 2 * gap + 150, top_margin + height + 2 * gap);
  const Frame frame{gap, top_margin + gap / 2.0, 1.0 * width, 1.0 * height, {x}, {y}};
  std::ranges::sort(sketch.marks, {},
                    [](const Sketch::Mark& mark) { return std::isnan(mark.value) ? -INFINITY : mark.value; });
  const double thickness = std::clamp(90 / std::sqrt(sketch.marks.size()), 0.5, 4.0);
  for (const auto& [from, to, value] : sketch.marks) {
    const double place = std::isnan(value) ? 0 : std::clamp(colours.place(value), 0.0, 1.0);
    canvas.stroke({frame.pixel(from[0], from[1]), frame.pixel(to[0], to[1])},
                  std::isnan(value) ? Colour{0.75, 0.75, 0.75} : as_colour(colour_at(place)),
                  thickness * (0.6 + 1.6 * place), from == to ? Curve::Style::dots : Curve::Style::solid);
  }
  canvas.text(sketch.title, frame.left, top_margin - 22, 0, 18);
  add_colour_bar(canvas, frame, colours, sketch.value);
  canvas.save(path);
}

void plot_charts(const std::filesystem::path& path, const std::vector<Chart>& charts) {
  constexpr int width = 760, legend_width = 260;
  const int height = charts.size() == 1 ? 460 : 220, pitch = top_margin + height + bottom_margin - 10;
  const bool has_legend = std::ranges::any_of(
      charts, [](const Chart& c) { return !c.curves.empty() && !c.curves[0].label.empty(); });
  Canvas canvas(left_margin + width + (has_legend ? legend_width : 50),
                pitch * static_cast<int>(charts.size()) + 10);
  double top = top_margin;
  for (const Chart& chart : charts) {
    const Frame frame{left_margin,
                      top,
                      width,
                      1.0 * height,
                      chart.x_scale.value_or(linear_over(chart.curves)),
                      chart.y_scale.value_or(with_headroom(Scale::fitting(all_of(chart.curves, &Curve::y))))};
    for (std::size_t n = 0; n < chart.curves.size(); ++n) {
      canvas.curve(frame, chart.curves[n],
                   line_colour(chart.curves[n].colour_of < 0 ? n : chart.curves[n].colour_of), 2);
      const double x = frame.left + width + 16, y = top + 12 + 22.0 * static_cast<double>(n);
      if (chart.curves[n].label.empty() || y > top + height) continue;
      canvas.stroke({{x, y}, {x + 11, y}, {x + 22, y}}, line_colour(n), 2, chart.curves[n].style);
      canvas.text(chart.curves[n].label, x + 30, y, 0, 14);
    }
    decorate(canvas, frame, chart.labels);
    top += pitch;
  }
  canvas.save(path);
}

}  // namespace equipart
