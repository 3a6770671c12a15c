#pragma once

#include "equipart/space/events.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// Where an event falls on a grid.
struct Landing {
  bool is_inside = false;             ///< the box and the mask
  std::optional<std::size_t> site{};  ///< on the rank that owns its cell
  Triple cell{};
};

/// Collective. A cell holds its lower faces, and the last one its upper face too.
[[nodiscard]] std::vector<Landing> land(const Grid& grid, const Events& events);

/// How many events were inside the grid and its mask, and how many were not.
struct EventCount {
  std::int64_t inside = 0, outside = 0;

  void add(const Landing& landing) { ++(landing.is_inside ? inside : outside); }
};

/// A belief about the chances of the sites: Dirichlet(a_i + n_i), with the prior counts a_i and the observed
/// n_i, whose sums are A and N. Methods that return a field or a figure are collective.
class Dirichlet {
 public:
  /// `shape` integrates to 1, and a_i is `weight` times its integral over the site. Throws InputError unless
  /// the weight is positive and finite.
  Dirichlet(const Field& shape, double weight);

  /// On the rank that holds the site.
  void observe(std::size_t site, double weight) { counts_[site] += weight; }
  /// Collective. Those outside are only counted.
  EventCount observe(const Grid& grid, const EventSource& events);
  /// Returns to the prior.
  void forget() { std::ranges::fill(counts_, 0); }

  const Field& prior_counts() const { return prior_; }
  const Field& counts() const { return counts_; }

  /// Writes the density of the next event, (a_i + n_i) / ((A + N) volume_i), and returns A + N.
  double predict(Field& density) const;
  /// The posterior standard deviation of the density.
  Field deviation() const;
  /// The logarithm of the density that the prior gave to the sequence of events.
  double log_evidence() const;

 private:
  Field prior_, counts_;
};

}  // namespace equipart
