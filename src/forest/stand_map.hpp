#pragma once

#include "equipart/numerics/random.hpp"
#include "forest/lattice.hpp"
#include "forest/tally.hpp"

namespace equipart {

/// A forest whose trees can be felled as well as planted. Each tree has a label, and neighbouring trees have
/// the same one. Trees of one label count as one stand even if they have come apart, which spares a search at
/// each felling and can only overstate the loss.
struct StandMap {
  static constexpr int bare = -1, wall = -2;

  /// Trees to fell, and then a site to plant.
  struct Change {
    std::array<int, 7> felled;
    int felled_count = 0;
    int site = 0, label = bare;
    double cost = 0;  ///< the fall in the trees that are expected to survive

    std::span<const int> fellings() const { return std::span(felled).first(felled_count); }
  };

  /// No site has a tree.
  explicit StandMap(const Lattice& whole) : lattice(whole), labels(whole.box()) {
    std::transform(lattice.chances(), lattice.chances() + lattice.size(), labels.data(),
                   [](float chance) { return chance == Lattice::wall ? wall : bare; });
  }

  int& label(int site) { return labels.data()[site]; }
  int label(int site) const { return labels.data()[site]; }
  Tally tally(int site) const { return {1, lattice.chances()[site]}; }

  [[gnu::always_inline]] void fetch_around(int site) const {
    for (const int step : lattice.steps().subspan(1)) {
      __builtin_prefetch(labels.data() + site + step);
      __builtin_prefetch(lattice.chances() + site + step);
    }
  }

  /// That of a random neighbouring tree; `bare` if there is none.
  int label_beside(int site, Random& random) const {
    std::array<int, 7> found{bare};
    int count = 0;
    for (const int step : lattice.steps()) {
      found[count] = std::max(label(site + step), bare);
      count += found[count] != bare ? 1 : 0;
    }
    return found[random.below(count)];
  }

  /// Fells the site's tree, if it has one. Unless `stand` is bare, it then plants one of that stand, which
  /// must be another, and fells the neighbours that would join it to a third.
  Change replanting(int site, int stand) const {
    Change change{{site}, label(site) >= 0 ? 1 : 0, site, stand};
    if (stand != bare) {
      change.cost = stands[stand].chance + (stands[stand].size + 1) * tally(site).chance - 1;
      for (const int step : lattice.steps()) {
        change.felled[change.felled_count] = site + step;
        change.felled_count +=
            static_cast<int>(label(site + step) >= 0) & static_cast<int>(label(site + step) != stand);
      }
    }
    for (int n = 0; n < change.felled_count; ++n) {
      const int tree = change.felled[n];
      Tally left = stands[label(tree)];
      for (const int earlier : change.fellings().first(n)) {
        if (label(earlier) == label(tree)) left -= tally(earlier);
      }
      change.cost += 1 - left.chance - (left.size - 1) * tally(tree).chance;
    }
    return change;
  }

  const Lattice& lattice;
  Block<int> labels;
  std::vector<Tally> stands;  ///< by label
};

}  // namespace equipart
