#include "forest/growth.hpp"

namespace equipart {

Growth::Growth(const Lattice& lattice)
    : order_(lattice.size() -
             std::count(lattice.chances(), lattice.chances() + lattice.size(), Lattice::wall)) {
  for (int site = 0, next = 0; site < lattice.size(); ++site) {
    if (lattice.chances()[site] != Lattice::wall) order_[next++] = site;
  }
}

/// Marks are spaced by trees and loss together, so that the steep fall after the peak gets its share.
void Growth::mark() {
  constexpr double spacing = 1e-3;
  trail_.push_back({1.0 * planted_ / sites(), std::max(planted_ - loss_, 0.0) / sites()});
  next_mark_ = planted_ + loss_ + spacing * sites();
}

std::vector<YieldPoint> Growth::trail() const {
  std::vector<YieldPoint> points = trail_;
  for (const YieldPoint point :
       {YieldPoint{1.0 * peak_ / sites(), best_ / sites()},
        YieldPoint{1.0 * planted_ / sites(), std::max(planted_ - loss_, 0.0) / sites()}}) {
    const auto place = std::ranges::lower_bound(points, point.density, {}, &YieldPoint::density);
    if (place == points.end() || place->density != point.density) points.insert(place, point);
  }
  return points;
}

}  // namespace equipart
