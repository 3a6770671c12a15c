#pragma once

#include <filesystem>
#include <optional>

#include "equipart/io/thumbnail.hpp"
#include "equipart/space/shape.hpp"

namespace equipart {

/// How values are spread along an axis or a colour bar.
struct Scale {
  Interval range{0, 1};
  bool logarithmic = false;

  /// One that suits these values: logarithmic if none is negative and they span over two decades, or the peak
  /// dwarfs the median.
  static Scale fitting(std::vector<double> values);
  /// The same for a colour bar, on which more than five decades would wash out the peaks.
  static Scale for_colours(std::vector<double> values);
  /// 0 at the low end and 1 at the high end.
  double place(double value) const;
};

struct Labels {
  std::string title{}, x{}, y{}, value{};
};

struct Chart {
  Labels labels{};
  std::vector<Curve> curves{};
  std::optional<Scale> x_scale{}, y_scale{};  ///< fitted if absent, with x linear
};

struct Panel {
  std::string title;
  Image image;
  Scale colours;
};

/// Shapes, each with a value for its colour; NaN is grey.
struct Drawing {
  std::string title;
  std::vector<std::pair<const Shape*, double>> shapes{};
};

/// Straight lines and dots, each with a value for its colour; NaN is grey. Those with higher values lie on
/// top.
struct Sketch {
  struct Mark {
    Vertex from, to;  ///< the same for a dot
    double value;
  };

  std::string title, value;
  std::vector<Mark> marks{};
};

/// The size in pixels at which an image of this extent is drawn.
std::array<int, 2> plot_area_for(Interval x, Interval y);

// These work on one rank, and throw OutputError.

/// A PNG of the image with axes and a colour bar, and `lines` over it.
void plot_image(const std::filesystem::path& path, const Image& image, const Labels& labels,
                const Scale& colours, const std::vector<Curve>& lines = {});

/// A PNG of the images, four to a row, without axes.
void plot_panels(const std::filesystem::path& path, const std::vector<Panel>& panels);

/// A PNG of the drawings, which all show this extent. It has a colour bar unless `value` is empty.
void plot_drawings(const std::filesystem::path& path, const std::vector<Drawing>& drawings,
                   const Extent& extent, const Scale& colours, const std::string& value);

/// A PNG of the sketch, with a colour bar.
void plot_sketch(const std::filesystem::path& path, Sketch sketch);

/// A PNG of the charts, one above the other.
void plot_charts(const std::filesystem::path& path, const std::vector<Chart>& charts);

}  // namespace equipart
