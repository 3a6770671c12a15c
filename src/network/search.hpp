#pragma once

#include <cstdint>

#include "network/core.hpp"

// Shortest paths from several sources at once, each in a lane of its own. Paths from sources that lie close
// together soon share their edges, so that one vector instruction serves them all.

namespace equipart::paths {

/// A bit for each lane.
using Lanes = std::uint64_t;

/// So many lanes are counted at a time: with more, the counts of a large graph would leave the cache.
constexpr int slice_lanes = 16;

/// An edge, in the direction in which shortest paths of these lanes take it.
struct Arc {
  int from, to, edge;
  Lanes lanes;
};

/// Some sources of one component.
struct Sources {
  int component;
  std::vector<int> nodes;
};

/// The shortest paths from some sources. The arcs name nodes by their places in `order`.
struct Routes {
  std::span<const int> order;  ///< the component's nodes, nearest first, and so the sources before the others
  std::span<const Arc> arcs;   ///< in each lane, all that enter a node come before any that leaves it
};

class Search {
 public:
  Search() = default;
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  virtual ~Search() = default;

  /// The most sources that it takes.
  virtual int width() const = 0;
  /// Valid until the next call.
  virtual Routes run(const Sources& sources) = 0;
  /// Writes exp(-distance / decay) for a slice of the last run's lanes, at `count` places from `first`.
  virtual void fade(int slice, int first, int count, double* fades) const = 0;
};

/// By hops, one level after another. A node is met once for each distance that it has from a source, so this
/// suits a graph in which there are few.
std::unique_ptr<Search> search_by_levels(const Core& core);

/// By one front for all lanes, and corrections behind it. Most nodes are met once. `reach` bounds the
/// distances.
std::unique_ptr<Search> search_by_front(const Core& core, double reach);

/// exp(-hops / decay), for up to so many hops.
std::vector<double> fades_by_hops(double decay, int most);

}  // namespace equipart::paths
