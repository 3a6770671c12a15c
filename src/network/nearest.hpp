#pragma once

#include <queue>

#include "network/core.hpp"

namespace equipart::paths {

/// Dijkstra's search, or a breadth-first one where there are no lengths. It takes no time for the nodes that
/// it does not reach.
class NearestFirst {
 public:
  explicit NearestFirst(const Core& core) : core_(core), distances_(core.graph.node_count(), unreached) {}

  /// Calls visit(node, distance) until that gives false.
  template <class Visit>
  void from(std::span<const int> sources, Visit visit) {
    for (const int node : reached_) distances_[node] = unreached;
    reached_.assign(sources.begin(), sources.end());
    for (const int node : sources) distances_[node] = 0;
    core_.lengths.empty() ? by_hops(visit) : by_length(sources, visit);
  }

 private:
  static constexpr double unreached = -1;

  template <class Visit>
  void by_hops(Visit& visit) {
    for (std::size_t next = 0; next < reached_.size() && visit(reached_[next], distances_[reached_[next]]);
         ++next) {
      const int node = reached_[next];
      for (const Graph::Link link : core_.graph.links(node)) {
        if (distances_[link.node] != unreached) continue;
        distances_[link.node] = distances_[node] + 1;
        reached_.push_back(link.node);
      }
    }
  }

  template <class Visit>
  void by_length(std::span<const int> sources, Visit& visit) {
    using Entry = std::pair<double, int>;
    const auto is_further = [](const Entry& a, const Entry& b) { return a.first > b.first; };
    std::priority_queue<Entry, std::vector<Entry>, decltype(is_further)> queue;
    const auto settle = [&](int node) {
      for (const auto [other, edge] : core_.graph.links(node)) {
        const double through = distances_[node] + core_.lengths[edge];
        if (distances_[other] == unreached) {
          reached_.push_back(other);
        } else if (distances_[other] <= through) {
          continue;
        }
        queue.emplace(distances_[other] = through, other);
      }
      return visit(node, distances_[node]);
    };
    for (const int source : sources) {
      if (!settle(source)) return;
    }
    while (!queue.empty()) {
      const auto [distance, node] = queue.top();
      queue.pop();
      if (distance == distances_[node] && !settle(node)) return;
    }
  }

  const Core& core_;
  std::vector<double> distances_;
  std::vector<int> reached_;
};

}  // namespace equipart::paths
