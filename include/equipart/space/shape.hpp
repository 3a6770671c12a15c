#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace equipart {

using Vertex = std::array<double, 2>;
/// A ring ends where it begins.
using Path = std::vector<Vertex>;

/// Points, lines or polygons in a plane. A polygon is its outer ring and then its holes. A line is one path,
/// and a point a path of one vertex.
struct Shape {
  enum class Kind { points, lines, polygons };

  Kind kind = Kind::polygons;
  std::vector<std::vector<Path>> parts{};
  bool is_multiple = false;  ///< whether it is written as a collection even if it has one part
};

struct Extent {
  Vertex low, high;

  /// Of no point.
  Extent();
  void add(const Vertex& vertex);
  void add(const Shape& shape);
  bool holds(const Vertex& vertex) const;
  bool meets(const Extent& other) const;
  double side(int axis) const { return high[axis] - low[axis]; }
  double middle(int axis) const { return (low[axis] + high[axis]) / 2; }
};

/// Twice the area of a triangle, positive if it runs anticlockwise.
inline double turn(const Vertex& a, const Vertex& b, const Vertex& c) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

inline Vertex between(const Vertex& a, const Vertex& b, double share) {
  return {a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])};
}

/// Positive if it runs anticlockwise. The ring may be open.
[[nodiscard]] double signed_area(std::span<const Vertex> ring);
/// Of polygons, whichever way their rings run.
[[nodiscard]] double area(const Shape& shape);
/// Turns outer rings anticlockwise, and holes clockwise.
void orient(Shape& shape);

template <class AnyShape, class Visit>
void for_each_path(AnyShape& shape, const Visit& visit) {
  for (auto& part : shape.parts) {
    for (auto& path : part) visit(path);
  }
}

/// Puts more vertices on a path. add(a, b, path) appends those between a and b. It is always asked in the
/// same direction, so that a shared border gets the very same vertices on both sides.
template <class Add>
void subdivide(Path& path, const Add& add) {
  if (path.size() < 2) return;
  Path finer{path[0]};
  for (std::size_t n = 1; n < path.size(); ++n) {
    const auto before = static_cast<std::ptrdiff_t>(finer.size());
    add(std::min(path[n - 1], path[n]), std::max(path[n - 1], path[n]), finer);
    if (path[n] < path[n - 1]) std::reverse(finer.begin() + before, finer.end());
    finer.push_back(path[n]);
  }
  path = std::move(finer);
}

/// The corners of `intervals` x `intervals` equal cells of a box, row by row.
[[nodiscard]] Path make_lattice(const Extent& box, int intervals);

/// Cuts edges into equal pieces that span at most `longest` along either axis.
void densify(Path& path, double longest);

}  // namespace equipart
