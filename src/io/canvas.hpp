#pragma once

#include <cairo.h>

#include <memory>

#include "io/scale.hpp"

namespace equipart {

struct Colour {
  double red, green, blue, opacity = 1;
};

/// A rectangle of the canvas in pixels from the top left, and the values along its sides.
struct Frame {
  double left, top, width, height;
  Scale x, y;

  double pixel_x(double value) const { return left + width * x.place(value); }
  double pixel_y(double value) const { return top + height * (1 - y.place(value)); }
  /// Kept within what cairo can draw.
  std::array<double, 2> pixel(double at_x, double at_y) const {
    return {std::clamp(pixel_x(at_x), -1e5, 1e5), std::clamp(pixel_y(at_y), -1e5, 1e5)};
  }
};

/// A white picture, and the few things that plots draw on it.
class Canvas {
 public:
  enum class Side { bottom, left, right };

  using Pixels = std::vector<std::array<double, 2>>;

  Canvas(int width, int height);

  /// `align` is 0 to start at x, 0.5 to centre there and 1 to end there. Returns the text's length.
  double text(const std::string& words, double x, double y, double align, double size = 16,
              bool upright = false);
  void stroke(const Pixels& pixels, Colour colour, double width, Curve::Style style = Curve::Style::solid);
  /// Fills an outline, broken into rings at each NaN, by the even-odd rule.
  void paint(const Pixels& pixels, Colour colour);
  /// Clipped to the frame, and broken at each NaN.
  void curve(const Frame& frame, const Curve& curve, Colour colour, double width);
  /// Stretches rows of 0xRRGGBB, top row first, over the frame.
  void fill(const Frame& frame, std::vector<std::uint32_t> pixels, int columns);
  void outline(const Frame& frame);
  void axis(const Frame& frame, Side side, const std::string& label);

  /// Throws OutputError.
  void save(const std::filesystem::path& path);

 private:
  using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

  void trace(const Pixels& pixels, Colour colour);

  Surface surface_;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> pen_;
};

}  // namespace equipart
