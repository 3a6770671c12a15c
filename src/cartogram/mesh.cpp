#include "cartogram/mesh.hpp"

#include <cmath>
#include <numeric>

namespace equipart {

Mesh::Mesh(const Extent& extent) : on_outline_(3, true) {
  // The odd factors keep its edges off the round coordinates of a map, where crossings would be ill defined.
  const double size = std::max(extent.side(0), extent.side(1)), half_base = 4.0137 * size;
  const double x = extent.middle(0) + 0.0071 * size, base = extent.middle(1) - 1.6529 * size;
  rest_ = moved_ = {{x, base + half_base}, {x - half_base, base}, {x + half_base, base}};
  add({0, 1, 2}, -1);
}

double Mesh::rest_area(int triangle) const {
  const auto [a, b, c] = triangles_[triangle].corners;
  return turn(rest_[a], rest_[b], rest_[c]) / 2;
}

void Mesh::add(const Triple& corners, int parent) {
  for (int n = 0; n < 3; ++n)
    left_of_[edge(corners[n], corners[(n + 1) % 3])] = static_cast<int>(triangles_.size());
  triangles_.push_back({corners, parent});
}

void Mesh::split(int leaf) {
  const int from = triangles_[leaf].corners[1], to = triangles_[leaf].corners[2];
  const auto across = [&] {
    const auto found = left_of_.find(edge(to, from));
    return found != left_of_.end() ? found->second : -1;
  };
  if (across() >= 0 && triangles_[across()].corners[1] != to) split(across());

  const auto middle = static_cast<int>(rest_.size());
  rest_.push_back(between(rest_[from], rest_[to], 0.5));
  moved_.push_back(between(moved_[from], moved_[to], 0.5));
  on_outline_.push_back(across() < 0);
  for (const int whole : {leaf, across()}) {
    if (whole < 0) continue;
    const auto [apex, first, second] = triangles_[whole].corners;
    triangles_[whole].child = static_cast<int>(triangles_.size());
    add({middle, apex, first}, whole);
    add({middle, second, apex}, whole);
  }
}

std::vector<int> Mesh::leaves() const {
  std::vector<int> found;
  for (std::vector<int> open{0}; !open.empty();) {
    const int triangle = open.back(), child = triangles_[triangle].child;
    open.pop_back();
    if (child == 0) {
      found.push_back(triangle);
    } else {
      open.insert(open.end(), {child + 1, child});
    }
  }
  return found;
}

std::vector<int> Mesh::dissection_order(const std::vector<Range>& touched) const {
  std::vector<int> leaf_counts(triangles_.size());
  for (auto n = std::ssize(triangles_) - 1; n >= 0; --n) {
    const int child = triangles_[n].child;
    leaf_counts[n] = child == 0 ? 1 : leaf_counts[child] + leaf_counts[child + 1];
  }
  std::vector<std::pair<int, int>> homes;  // the end of the smallest triangle that holds each, and its size
  for (const Range& range : touched) {
    int triangle = 0, first = 0;
    for (int child = 0; (child = triangles_[triangle].child) != 0;) {
      const int middle = first + leaf_counts[child];
      if (range.begin < middle && middle < range.end) break;
      triangle = range.end <= middle ? child : child + 1;
      first = range.end <= middle ? first : middle;
    }
    homes.emplace_back(first + leaf_counts[triangle], leaf_counts[triangle]);
  }
  std::vector<int> order(touched.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int thing) { return homes[thing]; });
  return order;
}

void Mesh::add_crossings(int triangle, const Vertex& from, const Vertex& to, Path& path) const {
  while (triangles_[triangle].child != 0) {
    const Triangle& whole = triangles_[triangle];
    const double before = side(whole, from), after = side(whole, to);
    triangle = whole.child + (before + after < 0 ? 0 : 1);
    // A crossing that is within rounding of an end would only make a spike.
    if (before * after >= 0 || std::min(std::abs(before), std::abs(after)) < 1e-9 * rest_area(triangle))
      continue;
    const Vertex crossing = between(from, to, before / (before - after));
    add_crossings(whole.child + (before < 0 ? 0 : 1), from, crossing, path);
    path.push_back(crossing);
    return add_crossings(whole.child + (after < 0 ? 0 : 1), crossing, to, path);
  }
}

Vertex Mesh::image_of(const Vertex& point) const {
  const Triangle* leaf = triangles_.data();
  while (leaf->child != 0) leaf = &triangles_[leaf->child + (side(*leaf, point) < 0 ? 0 : 1)];
  const int a = leaf->corners[0], b = leaf->corners[1], c = leaf->corners[2];
  const double whole = turn(rest_[a], rest_[b], rest_[c]);
  const double to_b = turn(rest_[a], point, rest_[c]) / whole, to_c = turn(rest_[a], rest_[b], point) / whole;
  const auto along = [&](int axis) {
    return moved_[a][axis] +
           (to_b * (moved_[b][axis] - moved_[a][axis]) + to_c * (moved_[c][axis] - moved_[a][axis]));
  };
  return {along(0), along(1)};
}

void Mesh::carry(Path& path) const {
  subdivide(path,
            [&](const Vertex& from, const Vertex& to, Path& finer) { add_crossings(0, from, to, finer); });
  for (Vertex& vertex : path) vertex = image_of(vertex);
}

}  // namespace equipart
