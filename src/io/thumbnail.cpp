#include "equipart/io/thumbnail.hpp"

#include <cmath>

#include "equipart/io/plot.hpp"

namespace equipart {
namespace {

Image blank_image(const Geometry& geometry) {
  Image image{.x = {geometry.lower[0], geometry.upper[0]}, .y = {geometry.lower[1], geometry.upper[1]}};
  const auto size = plot_area_for(image.x, image.y);
  image.width = geometry.dimension == 1 ? 2000 : size[0];
  image.height = geometry.dimension == 1 ? 1 : size[1];
  return image;
}

Box middle_layer(const Grid& grid, const Box& box) {
  const int k = grid.geometry().cells[2] / 2;
  return box.with(2, box[2] & Range{k, k + 1});
}

void reduce_to_root(const Comm& comm, std::vector<double>& values, MPI_Op operation) {
  MPI_Reduce(comm.is_root() ? MPI_IN_PLACE : values.data(), values.data(), static_cast<int>(values.size()),
             MPI_DOUBLE, operation, 0, comm.get());
}

int scaled(int index, int numerator, int denominator) {
  return static_cast<int>(std::int64_t{index} * numerator / denominator);
}

/// Corners are in pixels, in order around the cell, with the centre of pixel i at i.
void paint(Image& image, const std::array<double, 4>& x, const std::array<double, 4>& y, double value) {
  const auto [bottom, top] = std::ranges::minmax(y);
  for (int row = std::max(static_cast<int>(bottom + 1), 0); row <= top && row < image.height; ++row) {
    double left = INFINITY, right = -INFINITY;
    for (int a = 0, b = 3; a < 4; b = a++) {
      if ((y[a] < row) == (y[b] < row)) continue;
      const double crossing = x[a] + (row - y[a]) / (y[b] - y[a]) * (x[b] - x[a]);
      left = std::min(left, crossing);
      right = std::max(right, crossing);
    }
    if (left > right) continue;
    for (int column = std::max(static_cast<int>(left + 1), 0); column <= right && column < image.width;
         ++column) {
      double& pixel = image.values[static_cast<std::size_t>(row) * image.width + column];
      pixel = std::max(pixel, value);
    }
  }
}

}  // namespace

Image thumbnail(const Grid& grid, const Block<double>& values) {
  const Triple cells = grid.geometry().cells;
  Image image = blank_image(grid.geometry());
  image.width = std::min(image.width, cells[0]);
  image.height = std::min(image.height, cells[1]);
  image.values.resize(static_cast<std::size_t>(image.width) * image.height);
  std::vector<double> counts(image.values.size());

  const Box box = middle_layer(grid, grid.owned());
  std::vector<int> column_of(box[0].size());
  for (int i = 0; i < box[0].size(); ++i) column_of[i] = scaled(box[0].begin + i, image.width, cells[0]);
  for_each_row(box, [&](int j, int k) {
    const std::size_t first = static_cast<std::size_t>(scaled(j, image.height, cells[1])) * image.width;
    const double* row = values.at(box[0].begin, j, k);
    for (int i = 0; i < box[0].size(); ++i) {
      if (!std::isfinite(row[i])) continue;
      image.values[first + column_of[i]] += row[i];
      ++counts[first + column_of[i]];
    }
  });
  reduce_to_root(grid.comm(), image.values, MPI_SUM);
  reduce_to_root(grid.comm(), counts, MPI_SUM);
  std::ranges::transform(image.values, counts, image.values.begin(),
                         [](double sum, double n) { return n > 0 ? sum / n : NAN; });
  return image;
}

Image mapped_thumbnail(const Grid& grid, const std::vector<Block<double>>& map, const Block<double>& values) {
  Image image = blank_image(grid.geometry());
  image.values.assign(static_cast<std::size_t>(image.width) * image.height, -INFINITY);
  const double per_x = image.width / (image.x.high - image.x.low),
               per_y = image.height / (image.y.high - image.y.low);
  const Box box = middle_layer(grid, grid.owned());
  const bool line = grid.dimension() == 1;
  const std::ptrdiff_t up = line ? 0 : map[0].stride(1);
  const std::array<std::ptrdiff_t, 4> around{0, 1, up + 1, up};
  std::vector<int> shows(box[0].size());
  for_each_row(box, [&](int j, int k) {
    const double* row = values.at(box[0].begin, j, k);
    const double* xs = map[0].at(box[0].begin, j, k);
    const double* ys = line ? nullptr : map[1].at(box[0].begin, j, k);
    const auto pixel_x = [&](int i, int c) { return (xs[i + around[c]] - image.x.low) * per_x - 0.5; };
    const auto pixel_y = [&](int i, int c) {
      return line ? (c < 2 ? -0.5 : 0.5) : (ys[i + around[c]] - image.y.low) * per_y - 0.5;
    };
    // On a large grid few cells hold a pixel's centre, and this loop over packs finds them.
    for (int i = 0, count = box[0].size(); i < count; ++i) {
      const auto spans_a_centre = [i](const auto& pixel) {
        const auto below = [&](int c) { return static_cast<int>(pixel(i, c) + 1); };
        return ((below(0) ^ below(1)) | (below(0) ^ below(2)) | (below(0) ^ below(3))) != 0 ? 1 : 0;
      };
      shows[i] = spans_a_centre(pixel_x) & spans_a_centre(pixel_y);
    }
    for (int i = 0; i < box[0].size(); ++i) {
      if (shows[i] == 0 || !std::isfinite(row[i])) continue;
      paint(image, {pixel_x(i, 0), pixel_x(i, 1), pixel_x(i, 2), pixel_x(i, 3)},
            {pixel_y(i, 0), pixel_y(i, 1), pixel_y(i, 2), pixel_y(i, 3)}, row[i]);
    }
  });
  reduce_to_root(grid.comm(), image.values, MPI_MAX);
  std::ranges::replace(image.values, -INFINITY, NAN);
  return image;
}

std::vector<Curve> mapped_mesh(const Grid& grid, const std::vector<Block<double>>& map) {
  constexpr int most_lines = 32, most_points = 1000;
  const Geometry& geometry = grid.geometry();
  const Box owned = middle_layer(grid, grid.partition().corners().owned());
  const bool line = grid.dimension() == 1;
  const int longest = std::max(geometry.cells[0], geometry.cells[1]);

  std::vector<double> points;  // x and y; each is given by the rank that owns its corner
  std::vector<int> lengths;
  for (int along = 0; along < (line ? 1 : 2); ++along) {
    const int length = geometry.cells[along], breadth = geometry.cells[1 - along];
    const int gaps = std::clamp(scaled(breadth, most_lines, longest), 1, breadth),
              pieces = std::min(length, most_points);
    for (int n = line ? 0 : 1; n < gaps; ++n) {
      lengths.push_back(pieces + 1);
      for (int m = 0; m <= pieces; ++m) {
        std::array<int, 2> at{};
        at[along] = scaled(m, length, pieces);
        at[1 - along] = scaled(n, breadth, gaps);
        const bool mine = owned.count() > 0 && owned[0].contains(at[0]) && owned[1].contains(at[1]);
        const auto place = [&](int axis) { return *map[axis].at(at[0], at[1], owned[2].begin); };
        points.push_back(mine ? (line ? geometry.corner(0, at[0]) : place(0)) : 0);
        points.push_back(mine ? place(line ? 0 : 1) : 0);
      }
    }
  }
  reduce_to_root(grid.comm(), points, MPI_SUM);

  std::vector<Curve> curves;
  const double* next = points.data();
  for (const int length : lengths) {
    Curve& curve = curves.emplace_back();
    for (int m = 0; m < length; ++m, next += 2) {
      curve.x.push_back(next[0]);
      curve.y.push_back(next[1]);
    }
  }
  return curves;
}

}  // namespace equipart
