#include "equipart/space/shape.hpp"

#include <cmath>

namespace equipart {

Extent::Extent() : low{INFINITY, INFINITY}, high{-INFINITY, -INFINITY} {}

void Extent::add(const Vertex& vertex) {
  for (const int axis : {0, 1}) {
    low[axis] = std::min(low[axis], vertex[axis]);
    high[axis] = std::max(high[axis], vertex[axis]);
  }
}

void Extent::add(const Shape& shape) {
  for_each_path(shape, [&](const Path& path) {
    for (const Vertex& vertex : path) add(vertex);
  });
}

bool Extent::holds(const Vertex& vertex) const {
  return low[0] <= vertex[0] && vertex[0] <= high[0] && low[1] <= vertex[1] && vertex[1] <= high[1];
}

bool Extent::meets(const Extent& other) const {
  return low[0] <= other.high[0] && other.low[0] <= high[0] && low[1] <= other.high[1] &&
         other.low[1] <= high[1];
}

double signed_area(std::span<const Vertex> ring) {
  double sum = 0;
  for (std::size_t n = 2; n < ring.size(); ++n) sum += turn(ring[0], ring[n - 1], ring[n]);
  return sum / 2;
}

double area(const Shape& shape) {
  double sum = 0;
  for (const std::vector<Path>& rings : shape.parts) {
    for (const Path& ring : rings) sum += std::abs(signed_area(ring)) * (&ring == rings.data() ? 1 : -1);
  }
  return sum;
}

void orient(Shape& shape) {
  for (std::vector<Path>& rings : shape.parts) {
    for (Path& ring : rings) {
      if ((signed_area(ring) < 0) == (&ring == rings.data())) std::ranges::reverse(ring);
    }
  }
}

Path make_lattice(const Extent& box, int intervals) {
  Path lattice;
  for (int j = 0; j <= intervals; ++j) {
    for (int i = 0; i <= intervals; ++i)
      lattice.push_back({box.low[0] + box.side(0) * i / intervals, box.low[1] + box.side(1) * j / intervals});
  }
  return lattice;
}

void densify(Path& path, double longest) {
  subdivide(path, [&](const Vertex& a, const Vertex& b, Path& finer) {
    const auto pieces =
        static_cast<int>(std::ceil(std::max(std::abs(b[0] - a[0]), std::abs(b[1] - a[1])) / longest));
    for (int n = 1; n < pieces; ++n) finer.push_back(between(a, b, 1.0 * n / pieces));
  });
}

}  // namespace equipart
