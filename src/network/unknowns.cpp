#include "network/unknowns.hpp"

#include "network/budgets.hpp"

namespace equipart {

Unknowns::Unknowns(const Comm& ranks, const Graph& graph, const GeneralModel& model, int step_count,
                   double horizon)
    : comm(ranks),
      nodes(model.has_resource_on(Part::nodes) ? graph.node_count() : 0),
      edges(model.has_resource_on(Part::edges) ? graph.edge_count() : 0),
      levels(step_count + 1),
      step(step_count > 0 ? horizon / step_count : 0),
      share(comm, std::int64_t{nodes} + edges) {
  require_limits(model.nodes, graph.node_count(), "node");
  require_limits(model.edges, graph.edge_count(), "edge");
  if (step_count == 0) points.push_back({0, 0, 0});
  for (int n = 0; n < step_count; ++n)
    points.insert(points.end(), {{n * step, n, n}, {(n + 1) * step, n + 1, n}});
  for (std::size_t unknown = 0; unknown < size(); ++unknown) {
    const std::int64_t site = own_site(unknown);
    lower.push_back(site < nodes ? model.nodes.lower_at(site) : model.edges.lower_at(site - nodes));
    upper.push_back(site < nodes ? model.nodes.upper_at(site) : model.edges.upper_at(site - nodes));
  }
}

std::vector<double> Unknowns::constant(const Resources& state) const {
  std::vector<double> x(size());
  for (std::size_t unknown = 0; unknown < size(); ++unknown) {
    const std::int64_t site = own_site(unknown);
    x[unknown] = site < nodes ? state.nodes[site] : state.edges[site - nodes];
  }
  return x;
}

Resources Unknowns::state(const std::vector<double>& x, double time) const {
  const double place = levels > 1 ? std::min(time / step, levels - 1.0) : 0;
  const int before = static_cast<int>(place), after = std::min(before + 1, levels - 1);
  std::vector<double> own(share.size);
  for (std::int64_t site = 0; site < share.size; ++site)
    own[site] = std::lerp(x[site * levels + before], x[site * levels + after], place - before);
  const std::vector<double> all = everywhere(comm, own);
  return {{all.begin(), all.begin() + nodes}, {all.begin() + nodes, all.end()}};
}

}  // namespace equipart
