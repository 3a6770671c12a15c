#include "io/canvas.hpp"

#include <png.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr Colour ink{0.1, 0.1, 0.1};
constexpr double tick_length = 5;

void use(cairo_t* pen, Colour colour) {
  cairo_set_source_rgba(pen, colour.red, colour.green, colour.blue, colour.opacity);
}

}  // namespace

Canvas::Canvas(int width, int height)
    : surface_(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height), cairo_surface_destroy),
      pen_(cairo_create(surface_.get()), cairo_destroy) {
  use(pen_.get(), {1, 1, 1});
  cairo_paint(pen_.get());
  cairo_set_line_join(pen_.get(), CAIRO_LINE_JOIN_BEVEL);
  cairo_select_font_face(pen_.get(), "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(pen_.get(), options);
  cairo_font_options_destroy(options);
}

double Canvas::text(const std::string& words, double x, double y, double align, double size, bool upright) {
  cairo_t* pen = pen_.get();
  cairo_save(pen);
  use(pen, ink);
  cairo_set_font_size(pen, size);
  cairo_text_extents_t extents{};
  cairo_text_extents(pen, words.c_str(), &extents);
  cairo_translate(pen, x, y);
  if (upright) cairo_rotate(pen, -std::numbers::pi / 2);
  cairo_move_to(pen, -align * extents.x_advance, 0.36 * size);
  cairo_show_text(pen, words.c_str());
  cairo_new_path(pen);
  cairo_restore(pen);
  return extents.x_advance;
}

void Canvas::trace(const Pixels& pixels, Colour colour) {
  cairo_t* pen = pen_.get();
  for (const auto& [x, y] : pixels) std::isfinite(x + y) ? cairo_line_to(pen, x, y) : cairo_new_sub_path(pen);
  use(pen, colour);
}

void Canvas::stroke(const Pixels& pixels, Colour colour, double width, Curve::Style style) {
  cairo_t* pen = pen_.get();
  if (style == Curve::Style::dots) {
    use(pen, colour);
    for (const auto& [x, y] : pixels) {
      if (std::isfinite(x + y)) cairo_arc(pen, x, y, 1.7 * width, 0, 2 * std::numbers::pi);
      cairo_fill(pen);
    }
    return;
  }
  const std::array dashes{4 * width, 2.5 * width};
  trace(pixels, colour);
  cairo_set_dash(pen, dashes.data(), style == Curve::Style::dashed ? 2 : 0, 0);
  cairo_set_line_width(pen, width);
  cairo_stroke(pen);
}

void Canvas::paint(const Pixels& pixels, Colour colour) {
  trace(pixels, colour);
  cairo_set_fill_rule(pen_.get(), CAIRO_FILL_RULE_EVEN_ODD);
  cairo_fill(pen_.get());
}

void Canvas::curve(const Frame& frame, const Curve& curve, Colour colour, double width) {
  Pixels line, band(2 * curve.error.size());
  for (std::size_t n = 0; n < curve.x.size(); ++n) line.push_back(frame.pixel(curve.x[n], curve.y[n]));
  for (std::size_t n = 0; n < curve.error.size(); ++n) {
    band[n] = frame.pixel(curve.x[n], curve.y[n] + curve.error[n]);
    band[band.size() - 1 - n] = frame.pixel(curve.x[n], curve.y[n] - curve.error[n]);
  }
  cairo_save(pen_.get());
  cairo_rectangle(pen_.get(), frame.left, frame.top, frame.width, frame.height);
  cairo_clip(pen_.get());
  paint(band, {colour.red, colour.green, colour.blue, 0.3});
  stroke(line, colour, width, curve.style);
  cairo_restore(pen_.get());
}

void Canvas::fill(const Frame& frame, std::vector<std::uint32_t> pixels, int columns) {
  const int rows = static_cast<int>(pixels.size()) / columns;
  const Surface source(cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels.data()),
                                                           CAIRO_FORMAT_RGB24, columns, rows, 4 * columns),
                       cairo_surface_destroy);
  cairo_t* pen = pen_.get();
  cairo_save(pen);
  cairo_translate(pen, frame.left, frame.top);
  cairo_scale(pen, frame.width / columns, frame.height / rows);
  cairo_set_source_surface(pen, source.get(), 0, 0);
  cairo_pattern_set_filter(cairo_get_source(pen),
                           columns > frame.width ? CAIRO_FILTER_GOOD : CAIRO_FILTER_NEAREST);
  cairo_paint(pen);
  cairo_restore(pen);
}

void Canvas::outline(const Frame& frame) {
  const double left = frame.left - 0.5, right = left + frame.width + 1, top = frame.top - 0.5,
               bottom = top + frame.height + 1;
  stroke({{left, top}, {right, top}, {right, bottom}, {left, bottom}, {left, top}}, ink, 1);
}

void Canvas::axis(const Frame& frame, Side side, const std::string& label) {
  if (side == Side::bottom) {
    const double edge = frame.top + frame.height;
    for (const Tick& tick : ticks_on(frame.x, std::max(2, static_cast<int>(frame.width) / 130))) {
      const double x = std::round(frame.pixel_x(tick.value) - 0.5) + 0.5;
      stroke({{x, edge}, {x, edge + tick_length}}, ink, 1);
      text(tick.label, x, edge + 18, 0.5, 14);
    }
    text(label, frame.left + frame.width / 2, edge + 44, 0.5);
    return;
  }
  const double outwards = side == Side::left ? -1 : 1,
               edge = side == Side::left ? frame.left : frame.left + frame.width;
  double widest = 0;
  for (const Tick& tick : ticks_on(frame.y, std::clamp(static_cast<int>(frame.height) / 55, 2, 6))) {
    const double y = std::round(frame.pixel_y(tick.value) - 0.5) + 0.5;
    stroke({{edge, y}, {edge + outwards * tick_length, y}}, ink, 1);
    widest = std::max(widest, text(tick.label, edge + outwards * 9, y, side == Side::left ? 1 : 0, 14));
  }
  text(label, edge + outwards * (widest + 26), frame.top + frame.height / 2, 0.5, 16, true);
}

void Canvas::save(const std::filesystem::path& path) {
  // cairo's own writer tries every filter on every row, which takes longer than most solves.
  cairo_surface_t* surface = surface_.get();
  cairo_surface_flush(surface);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = cairo_image_surface_get_width(surface);
  image.height = cairo_image_surface_get_height(surface);
  image.format = std::endian::native == std::endian::little ? PNG_FORMAT_BGRA : PNG_FORMAT_ARGB;
  image.flags = PNG_IMAGE_FLAG_FAST;
  if (png_image_write_to_file(&image, path.c_str(), 0, cairo_image_surface_get_data(surface), 0, nullptr) ==
      0)
    throw OutputError("{} cannot be written: {}", path.filename().string(), image.message);
}

}  // namespace equipart
