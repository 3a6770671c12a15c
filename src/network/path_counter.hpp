#pragma once

#include "equipart/runtime/buffer.hpp"
#include "network/search.hpp"

namespace equipart::paths {

/// Brandes' two passes over the routes of a search: paths are counted outwards, and targets inwards.
class PathCounter {
 public:
  explicit PathCounter(const Core& core);

  /// Adds what these sources send.
  void add(Search& search, const Sources& sources);

  std::vector<double> weights;  ///< of the core's edges
  std::vector<double> signals;  ///< at each of its nodes, from the others

 private:
  struct alignas(64) Slice : std::array<double, slice_lanes> {};
  struct Step {
    int from, to, edge;
    std::uint32_t lanes;
  };

  template <class Counts>
  void count_paths(std::span<const Step> steps, int nodes, int first_source, int sources);
  template <class Counts>
  bool weigh_nodes(const Search& search, std::span<const int> order, int slice, int sources);
  template <class Counts>
  void weigh_edges(std::span<const Step> steps);

  const Core& core_;
  std::vector<Step> steps_;
  std::vector<double> arriving_;
  // By place. With sigma paths to a node: the signal times sigma, and the targets through it over sigma.
  Buffer<Slice> paths_, beyond_;
};

}  // namespace equipart::paths
