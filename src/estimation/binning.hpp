#pragma once

#include "equipart/estimation/kernel.hpp"

namespace equipart {

/// Sums the weights of events on the cells. Every rank sees every event, and keeps what falls on its own
/// cells.
class Bins {
 public:
  /// Linear bins share a weight among the nearest centres; others give it all to the cell that it is in. A
  /// grid with a mask must have those.
  Bins(const Grid& grid, bool is_linear);

  /// `weights` may be null for ones. Those outside the box are left out.
  void add(const Events& events, const double* weights);
  /// The owned cells. Those outside the mask hold 0.
  Block<double> masses() const;

 private:
  template <int dimension, bool is_linear>
  void add_all(const Events& events, const double* weights);

  const Grid& grid_;
  bool is_linear_;
  Block<double> sums_;  // with a margin for what belongs to other ranks
};

/// Counts the events inside a grid and its mask, and those outside.
class EventCounter {
 public:
  explicit EventCounter(const Grid& grid);

  void add(const Events& events);
  /// Collective.
  EventCounts counts() const;

 private:
  const Grid& grid_;
  Block<double> inside_;         // empty without a mask
  std::array<double, 3> own_{};  // inside: the count, the weight, and the sum of its squares
  double count_ = 0, weight_ = 0;
};

}  // namespace equipart
