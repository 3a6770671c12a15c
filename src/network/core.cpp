#include "network/core.hpp"

#include <cmath>
#include <ranges>

namespace equipart::paths {

Core::Core(const Graph& whole, std::span<const double> p, const SignalOptions& options)
    : decay(options.decay),
      starts{0},
      component_sizes_(whole.node_count()),
      whole_edges_(whole.edge_count()) {
  const std::vector<double>& given = options.lengths;
  const bool by_hops = std::ranges::adjacent_find(given, std::not_equal_to()) == given.end();
  if (by_hops && !given.empty()) decay /= given[0];

  std::vector<int> degrees(whole.node_count());
  std::vector<double> all_sent(p.begin(), p.end()), all_targets(p.size(), 1);
  std::vector<bool> folded(p.size());
  for (int node = 0; node < whole.node_count(); ++node) degrees[node] = whole.degree(node);
  for (int leaf = 0; leaf < whole.node_count(); ++leaf) {
    for (int node = leaf; !folded[node] && degrees[node] == 1;) {
      const auto [parent, edge] =
          *std::ranges::find_if(whole.links(node), [&](Graph::Link link) { return !folded[link.node]; });
      const double fade = std::exp(-(by_hops ? 1 : given[edge]) / decay);
      folds_.push_back({node, parent, edge, fade, all_sent[node], all_targets[node], all_sent[parent]});
      all_sent[parent] += fade * all_sent[node];
      all_targets[parent] += all_targets[node];
      folded[node] = true;
      --degrees[node = parent];
    }
  }

  const Components components(whole);
  std::vector<int> numbers(p.size());
  std::vector<Edge> ends;
  for (int component = 0; component < components.count(); ++component) {
    const int size = components.size(component);
    for (const int node : std::span(components.nodes).subspan(components.starts[component], size)) {
      component_sizes_[node] = size;
      if (folded[node]) continue;
      numbers[node] = static_cast<int>(nodes_.size());
      nodes_.push_back(node);
      sent.push_back(all_sent[node]);
      targets.push_back(all_targets[node]);
    }
    starts.push_back(static_cast<int>(nodes_.size()));
  }
  for (const int node : nodes_) {
    for (const auto [other, edge] : whole.links(node)) {
      if (folded[other] || numbers[other] < numbers[node]) continue;
      ends.push_back({numbers[node], numbers[other]});
      edges_.push_back(edge);
      if (!by_hops) lengths.push_back(given[edge]);
    }
  }
  graph = Graph(static_cast<int>(nodes_.size()), std::move(ends));
}

std::vector<double> Core::unfold(std::span<const double> weights, std::span<const double> signals) const {
  std::vector<double> all(whole_edges_);
  for (std::size_t edge = 0; edge < edges_.size(); ++edge) all[edges_[edge]] = weights[edge];
  // The signal at a node from beyond what is still folded into it. Nothing is subtracted, so a faint one
  // stays.
  std::vector<double> outside(component_sizes_.size());
  for (std::size_t node = 0; node < nodes_.size(); ++node) outside[nodes_[node]] = signals[node];
  for (const Fold& fold : std::views::reverse(folds_)) {
    const double arriving = outside[fold.parent] + fold.sent_before;
    all[fold.edge] = fold.sent * (component_sizes_[fold.node] - fold.targets) + arriving * fold.targets;
    outside[fold.node] = fold.fade * arriving;
    outside[fold.parent] += fold.fade * fold.sent;
  }
  return all;
}

}  // namespace equipart::paths
