#include <numeric>

#include "equipart/allocation/allocate.hpp"
#include "network/budgets.hpp"
#include "network/requirements.hpp"
#include "runtime/share.hpp"

namespace equipart {

std::vector<double> neighbourhood_weights(const Graph& graph, std::span<const double> p) {
  require_each(p, graph.node_count(), "p", not_negative);
  std::vector<double> weights(graph.edge_count());
  std::ranges::transform(graph.edges(), weights.begin(), [&](Edge ends) { return p[ends[0]] + p[ends[1]]; });
  return weights;
}

Spread allocate_edges(const Comm& comm, std::span<const double> weights, double budget,
                      const Limits& limits) {
  const auto count = static_cast<int>(weights.size());
  require_each(weights, count, "the weight", not_negative);
  require_budget(budget, limits, count, "edge");
  if (std::ranges::max(weights) == 0) throw InputError("no event reaches an edge");

  const Share share(comm, count);
  Buffer<double> ones(share.size);
  std::ranges::fill(ones, 1);
  const auto edges = std::make_shared<const Points>(comm, std::move(ones));
  const auto own = [&](std::span<const double> all) {
    Field field(edges);
    std::copy_n(all.begin() + share.first, share.size, field.begin());
    return field;
  };
  const Formula resource = Formula::variable(resource_name);
  Model model(1 / resource, {{.integrand = resource, .budget = budget, .text = "the budget"}});
  if (!limits.lower.empty()) model.lower = own(limits.lower);
  if (!limits.upper.empty()) model.upper = own(limits.upper);
  const Allocation best = allocate(own(weights), model);
  return {everywhere(comm, std::vector(best.resource.begin(), best.resource.end())), best.appraisal.cost,
          best.multipliers[0], best.report};
}

DegreeLaw::DegreeLaw(const Graph& graph, std::span<const double> edge_resource)
    : held(graph.node_count()), predicted(graph.node_count()) {
  const double mean = std::reduce(edge_resource.begin(), edge_resource.end()) / graph.edge_count();
  int linked = 0;
  for (int node = 0; node < graph.node_count(); ++node) {
    if (graph.degree(node) == 0) continue;
    for (const Graph::Link link : graph.links(node)) held[node] += edge_resource[link.edge];
    predicted[node] = mean * graph.degree(node);
    error += std::pow(held[node] / predicted[node] - 1, 2);
    ++linked;
  }
  error = std::sqrt(error / linked);
}

}  // namespace equipart
