#pragma once

#include <bit>
#include <limits>

#include "forest/growth.hpp"

namespace equipart {

/// The stands of a forest that only grows, kept so that the cost of one more tree takes a look at its
/// neighbours.
template <int dimension>
class Stands {
 public:
  static constexpr int sides = 2 * dimension;
  /// The stand on each side of a site, named once. The other sides have 0, a stand of no trees.
  using Around = std::array<int, sides>;
  /// The mark of an empty site is any negative number above this. It belongs to the planter.
  static constexpr int wall = std::numeric_limits<int>::min();

  /// Plants the first `replayed` sites of the growth's order, and marks the others -1.
  Stands(const Lattice& lattice, Growth& growth, int replayed)
      : growth_(growth), sites_(lattice.size()), stands_(growth.sites() + 1) {
    std::copy_n(lattice.steps().begin(), sides, steps_.begin());
    std::transform(lattice.chances(), lattice.chances() + lattice.size(), sites_.begin(), [](float chance) {
      return Site{chance == Lattice::wall ? wall : -1, std::bit_cast<int>(chance)};
    });
    for (const int site : std::span(growth.order().data(), replayed)) plant(site);
  }

  int& mark(int site) { return sites_[site].stand; }
  bool is_empty(int site) const {
    return static_cast<unsigned>(sites_[site].stand) > static_cast<unsigned>(wall);
  }
  float chance(int empty_site) const { return std::bit_cast<float>(sites_[empty_site].chance_or_next); }
  int size(int stand) const { return stands_[stand].size; }

  Around around(int site) const {
    Around found;
    for (int side = 0; side < sides; ++side) {
      const int stand = sites_[site + step(side)].stand;
      bool is_new = stand > 0;
      for (int earlier = 0; earlier < side; ++earlier) is_new &= stand != found[earlier];
      found[side] = stand & -static_cast<int>(is_new);
    }
    return found;
  }

  /// The rise in sum(size x chance) if a tree there joins these stands. No term is negative, so rounding
  /// cannot make it fall as they grow.
  template <std::size_t count>
  double cost(int site, const std::array<int, count>& joined) const {
    double size = 1, chance = this->chance(site), rise = chance;
    for (const int index : joined) {
      const Stand& stand = stands_[index];
      rise += size * stand.chance + stand.size * chance;
      size += stand.size;
      chance += stand.chance;
    }
    return rise;
  }
  double cost(int site) const { return cost(site, around(site)); }

  /// Starts to fetch what `around` reads; and, once that is there, what `cost` reads. GCC drops a call that
  /// only prefetches, unless it is inlined.
  [[gnu::always_inline]] void fetch_sites(int site) const {
    for (int side = 1; side < sides; ++side) __builtin_prefetch(&sites_[site + step(side)]);
  }
  [[gnu::always_inline]] void fetch_stands(int site) const {
    for (int side = 0; side < sides; ++side)
      __builtin_prefetch(&stands_[std::max(sites_[site + step(side)].stand, 0)]);
  }

  /// The largest of the stands `around` takes in the others, and absorbed(stand) is called before each goes.
  /// cheapened(site) is called for each empty site that lay between two of them: no other cost can fall.
  template <class Absorbed, class Cheapened>
  void plant(int site, const Around& around, double cost, const Absorbed& absorbed,
             const Cheapened& cheapened) {
    growth_.record(site, cost);
    int largest = around[0];
    for (const int stand : around) largest = size(stand) > size(largest) ? stand : largest;
    if (largest == 0) largest = new_stand();
    Stand& whole = stands_[largest];
    whole.size += 1;
    whole.chance += chance(site);
    sites_[site] = {largest, std::exchange(whole.edge, site)};
    for (const int stand : around) {
      if (stand == 0 || stand == largest) continue;
      absorbed(stand);
      absorb(stand, largest, cheapened);
    }
  }
  void plant(int site) {
    const Around stands = around(site);
    plant(site, stands, cost(site, stands), [](int /*stand*/) {}, [](int /*site*/) {});
  }

 private:
  struct Site {
    int stand;           // of a tree; current only while it has an empty neighbour
    int chance_or_next;  // the bits of an empty site's chance; for a tree, the next on its stand's edge
  };
  struct Stand {
    double chance;
    int size;
    int edge;  // the first of a list that holds all its trees with an empty neighbour; or the next free stand
  };

  int step(int side) const { return side < 2 ? 2 * side - 1 : steps_[side]; }

  int new_stand() {
    const int stand = free_ != 0 ? std::exchange(free_, stands_[free_].edge) : ++used_;
    stands_[stand] = {};
    return stand;
  }

  template <class Cheapened>
  void absorb(int part, int into, const Cheapened& cheapened) {
    Stand& whole = stands_[into];
    whole.size += stands_[part].size;
    whole.chance += stands_[part].chance;
    // Gaps are listed without a branch, which would be mispredicted half the time.
    std::size_t gaps = 0;
    int first = whole.edge;
    for (int tree = stands_[part].edge, next = 0; tree != 0; tree = next) {
      if (gaps_.size() < gaps + sides) gaps_.resize(2 * (gaps + sides));
      const std::size_t before = gaps;
      for (int side = 0; side < sides; ++side) gaps += is_empty(gaps_[gaps] = tree + step(side)) ? 1 : 0;
      next = std::exchange(sites_[tree].chance_or_next, first);
      first = gaps > before ? tree : first;
    }
    std::size_t between = 0;
    for (const int gap : std::span(gaps_).first(gaps)) {
      bool touches = false;
      for (int side = 0; side < sides; ++side) touches |= sites_[gap + step(side)].stand == into;
      gaps_[between] = gap;
      between += touches ? 1 : 0;
    }
    for (int tree = first; tree != whole.edge; tree = sites_[tree].chance_or_next) sites_[tree].stand = into;
    whole.edge = first;
    for (const int gap : std::span(gaps_).first(between)) cheapened(gap);
    stands_[part].edge = std::exchange(free_, part);
  }

  Growth& growth_;
  std::array<int, sides> steps_{};
  Buffer<Site> sites_;
  Buffer<Stand> stands_;  // only the pages in use take memory
  std::vector<int> gaps_;
  int used_ = 0, free_ = 0;
};

}  // namespace equipart
