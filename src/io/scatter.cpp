#include "equipart/io/scatter.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "io/canvas.hpp"

namespace equipart {
namespace {

using Point = std::array<double, 3>;

constexpr int side = 620, scatter_left_margin = 110, scatter_top_margin = 56, scatter_bottom_margin = 110;
constexpr std::array<Colour, 2> kind_colours{{{0, 0.45, 0.70, 0.75}, {0.84, 0.37, 0, 0.75}}};

double dot(const Point& a, const Point& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// A parallel view of the box, which is drawn as a square or a cube.
class View {
 public:
  explicit View(const ScatterAxes& axes) : box_(axes.box) {
    if (box_.dimension == 2) return;
    Point normal{};
    for (int axis = 0; axis < 3; ++axis)
      normal[axis] = axes.normal[axis] * (box_.upper[axis] - box_.lower[axis]);
    double least = INFINITY;
    constexpr double degree = std::numbers::pi / 180, size = 0.6;
    for (const int height : {20, 30, 12}) {
      for (int turn = 0; turn < 360; ++turn) {
        if (std::abs(turn % 90 - 45) > 30) continue;  // an axis would be hard to tell from another
        const double c = std::cos(turn * degree), s = std::sin(turn * degree),
                     level = std::cos(height * degree), rise = std::sin(height * degree);
        const Point eye{level * c, level * s, rise};
        const double miss = std::abs(std::abs(dot(eye, normal)) - 0.12 * std::sqrt(dot(normal, normal)));
        if (miss >= least / 2) continue;
        least = miss, eye_ = eye;
        right_ = {-size * s, size * c, 0};
        up_ = {-size * rise * c, -size * rise * s, size * level};
      }
    }
  }

  /// Of a point whose coordinates run from -1/2 to 1/2 over the box.
  std::array<double, 2> centred_pixel(const Frame& frame, const Point& point) const {
    return {frame.left + side * (0.5 + dot(right_, point)), frame.top + side * (0.5 - dot(up_, point))};
  }

  Canvas::Pixels pixels(const Frame& frame, const Scatter::Points& points) const {
    Canvas::Pixels pixels;
    pixels.reserve(points.size());
    for (Point point : points) {
      for (int axis = 0; axis < 3; ++axis)
        point[axis] = (point[axis] - box_.lower[axis]) / (box_.upper[axis] - box_.lower[axis]) - 0.5;
      pixels.push_back(centred_pixel(frame, point));
    }
    return pixels;
  }

  /// The twelve edges. One along each axis, on the outline, carries its name and the values at its ends.
  void draw_cube(Canvas& canvas, const Frame& frame, const std::vector<std::string>& names) const {
    for (int axis = 0; axis < 3; ++axis) {
      for (int edge = 0; edge < 4; ++edge) {
        Point from{}, to{};
        from[(axis + 1) % 3] = to[(axis + 1) % 3] = edge % 2 == 0 ? -0.5 : 0.5;
        from[(axis + 2) % 3] = to[(axis + 2) % 3] = edge < 2 ? -0.5 : 0.5;
        from[axis] = -0.5, to[axis] = 0.5;
        canvas.stroke({centred_pixel(frame, from), centred_pixel(frame, to)}, {0.5, 0.5, 0.5}, 1);
      }
      Point at{std::copysign(0.5, -right_[0]), std::copysign(0.5, -right_[1]), 0};
      if (axis < 2) at[1 - axis] = std::copysign(0.5, eye_[1 - axis]), at[2] = -0.5;
      const auto label = [&](double place, const std::string& words, double gap, double size) {
        at[axis] = place;
        const auto [x, y] = centred_pixel(frame, at);
        if (axis == 2) return canvas.text(words, x - gap, y, 0.5, size, true);
        // Set off along the edge's outward normal, and running away from it.
        const double outwards =
            std::copysign(1.0, right_[axis]) * up_[axis] / std::hypot(right_[axis], up_[axis]);
        return canvas.text(words, x + gap * outwards, y + gap * (1 - outwards * outwards),
                           std::clamp(0.5 - 1.5 * outwards, 0.0, 1.0), size);
      };
      for (const double place : {-0.35, 0.35})
        label(place, fmt::format("{:.4g}", std::lerp(box_.lower[axis], box_.upper[axis], place + 0.5)), 18,
              13);
      label(0, names[axis], 40, 16);
    }
  }

 private:
  Geometry box_;
  Point right_{1, 0, 0}, up_{0, 1, 0}, eye_{};
};

}  // namespace

void plot_scatters(const std::filesystem::path& path, const std::vector<Scatter>& scatters,
                   const ScatterAxes& axes) {
  const Geometry& box = axes.box;
  const View view(axes);
  Canvas canvas(
      static_cast<int>(scatters.size()) * (scatter_left_margin + side) + (box.dimension == 2 ? 40 : 130),
      scatter_top_margin + side + scatter_bottom_margin);
  Frame frame{scatter_left_margin,           scatter_top_margin, side, side, {{box.lower[0], box.upper[0]}},
              {{box.lower[1], box.upper[1]}}};
  for (const Scatter& scatter : scatters) {
    canvas.stroke(view.pixels(frame, scatter.mesh), {0, 0, 0, 0.15}, 0.7);
    const double dot_size = scatter.kinds[0].size() + scatter.kinds[1].size() > 1500 ? 1 : 1.8;
    for (const int kind : {0, 1})
      canvas.stroke(view.pixels(frame, scatter.kinds[kind]), kind_colours[kind], dot_size,
                    Curve::Style::dots);
    canvas.stroke(view.pixels(frame, scatter.boundary), {0, 0, 0, 0.85}, box.dimension == 2 ? 2.2 : 0.7);
    if (box.dimension == 2) {
      canvas.outline(frame);
      canvas.axis(frame, Canvas::Side::bottom, axes.names[0]);
      canvas.axis(frame, Canvas::Side::left, axes.names[1]);
    } else {
      view.draw_cube(canvas, frame, axes.names);
    }
    canvas.text(scatter.title, frame.left, frame.top - 24, 0, 18);
    frame.left += scatter_left_margin + side;
  }
  double x = scatter_left_margin;
  const double y = scatter_top_margin + side + scatter_bottom_margin - 24;
  for (const int kind : {0, 1}) {
    canvas.stroke({{x, y}}, kind_colours[kind], 3, Curve::Style::dots);
    x += 50 + canvas.text(axes.kinds[kind], x + 14, y, 0);
  }
  canvas.save(path);
}

}  // namespace equipart
