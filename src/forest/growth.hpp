#pragma once

#include <memory>

#include "equipart/forest/design.hpp"
#include "forest/lattice.hpp"

namespace equipart {

/// The order in which a lattice was planted, and the yields on the way.
class Growth {
 public:
  explicit Growth(const Lattice& lattice);

  /// Those inside the mask.
  int sites() const { return static_cast<int>(order_.size()); }
  int planted() const { return planted_; }
  /// How many trees the best forest so far has.
  int peak() const { return peak_; }
  /// The loss never falls, so no later forest yields more than a full one with this loss.
  bool has_passed_its_peak() const { return sites() - loss_ < best_; }
  std::vector<YieldPoint> trail() const;

  /// Starts as every site, ascending. The first `planted` are the trees; a planter may use the rest.
  Buffer<int>& order() { return order_; }

  /// `cost` is the rise in the expected number of trees burnt.
  void record(int site, double cost) {
    order_[planted_++] = site;
    loss_ += cost;
    const double survivors = planted_ - loss_;
    if (survivors > best_) best_ = survivors, peak_ = planted_;
    if (planted_ + loss_ >= next_mark_) mark();
  }

 private:
  void mark();

  Buffer<int> order_;
  int planted_ = 0, peak_ = 0;
  double loss_ = 0, best_ = 0, next_mark_ = 0;  // trees
  std::vector<YieldPoint> trail_{{0, 0}};
};

/// A rule for the next tree.
class Planter {
 public:
  Planter() = default;
  Planter(const Planter&) = delete;
  Planter& operator=(const Planter&) = delete;
  virtual ~Planter() = default;

  /// Plants for about as long as it takes to weigh `effort` sites. False if it has ended.
  virtual bool advance(std::int64_t effort) = 0;
};

// Both plant the first `replayed` sites of the growth's order again, and go on from there.

/// The best of all empty sites.
std::unique_ptr<Planter> exact_planter(const Lattice& lattice, Growth& growth, int replayed);
/// The best of some.
std::unique_ptr<Planter> sampling_planter(const Lattice& lattice, Growth& growth, int replayed,
                                          int candidates, std::uint64_t seed);

/// The Rule<dimension> that suits the lattice.
template <template <int> class Rule, class... Arguments>
std::unique_ptr<Planter> make_planter(const Lattice& lattice, Arguments&... arguments) {
  switch (lattice.dimension()) {
    case 1: return std::make_unique<Rule<1>>(lattice, arguments...);
    case 2: return std::make_unique<Rule<2>>(lattice, arguments...);
    default: return std::make_unique<Rule<3>>(lattice, arguments...);
  }
}

}  // namespace equipart
