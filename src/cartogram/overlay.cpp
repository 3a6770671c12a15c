#include "cartogram/overlay.hpp"

#include <utility>

namespace equipart {

Overlay::Overlay(Mesh& mesh, std::span<const Shape> regions) : mesh_(mesh), contents_(1) {
  for (int region = 0; region < std::ssize(regions); ++region) {
    for_each_path(regions[region], [&](const Path& ring) {
      if (ring.size() > 3) contents_[0].rings.push_back({region, {ring.begin(), ring.end() - 1}});
    });
  }
  measure(0);
}

void Overlay::measure(int triangle) {
  auto& [rings, covers] = contents_[triangle];
  for (const Ring& ring : rings) {
    if (covers.empty() || covers.back().region != ring.region) covers.push_back({ring.region, 0});
    covers.back().area += signed_area(ring.vertices);
  }
  // Clipping leaves rings without area along the edges.
  const double nothing = 1e-14 * mesh_.rest_area(triangle);
  std::erase_if(covers, [&](const Cover& cover) { return cover.area < nothing; });
  if (covers.empty()) rings.clear();
}

/// Sutherland and Hodgman's clipping, to both sides at once.
void Overlay::hand_down(int parent) {
  const Mesh::Triangle& whole = mesh_.triangles()[parent];
  std::array<Path, 2> halves;
  for (const Ring& ring : std::exchange(contents_[parent], {}).rings) {
    Vertex from = ring.vertices.back();
    double before = mesh_.side(whole, from);
    for (const Vertex& to : ring.vertices) {
      const double after = mesh_.side(whole, to);
      if ((before < 0) != (after < 0)) {
        for (Path& half : halves) half.push_back(between(from, to, before / (before - after)));
      }
      halves[after < 0 ? 0 : 1].push_back(from = to);
      before = after;
    }
    for (const int n : {0, 1}) {
      if (halves[n].size() > 2) contents_[whole.child + n].rings.push_back({ring.region, halves[n]});
      halves[n].clear();
    }
  }
  for (const int n : {0, 1}) measure(whole.child + n);
}

void Overlay::refine(const std::function<bool(int leaf)>& is_too_large) {
  for (int triangle = 0; triangle < std::ssize(mesh_.triangles()); ++triangle) {
    contents_.resize(mesh_.triangles().size());
    const int parent = mesh_.triangles()[triangle].parent;
    if (parent >= 0 && !contents_[parent].rings.empty()) hand_down(parent);
    if (mesh_.triangles()[triangle].child == 0 && is_too_large(triangle)) mesh_.split(triangle);
  }
}

}  // namespace equipart
