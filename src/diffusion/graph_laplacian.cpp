#include "diffusion/graph_laplacian.hpp"

#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// Sets y = value(load) on the nodes, where load(p) reads what p holds for one node or for a pack of them.
/// PETSc's vectors have no room past their ends.
template <class Value>
inline void fill(Range nodes, double* y, const Value& value) {
  int n = nodes.begin;
  for (; n + simd::lanes<double> <= nodes.end; n += simd::lanes<double>)
    simd::store(y + n, value([n](const double* values) { return simd::load(values + n); }));
  for (; n < nodes.end; ++n) y[n] = value([n](const double* values) { return values[n]; });
}

}  // namespace

GraphLaplacian::GraphLaplacian(const CellGraph& graph) : remote_ends_(remote_ends(graph)) {
  std::vector<Term> row;
  for (int node = 0; node < graph.size(); ++node) {
    const std::size_t earlier_links = remote_links_.size();
    double total = 0;
    row.clear();
    for (const CellGraph::Link& link : graph.links_of(node)) {
      const double conductance = graph.conductance_of(link);
      total += conductance;
      if (graph.owns(link.to)) {
        row.push_back({static_cast<int>(link.to - graph.first) - node, conductance});
      } else {
        remote_links_.push_back({node, 0, conductance});
      }
    }
    const auto continues = [&](const Stretch& last) {
      return last.cells == graph.cells[node] && last.conductance == total &&
             std::equal(row.begin(), row.end(), terms_.begin() + last.terms.begin, terms_.end());
    };
    if (node == 0 || !continues(stretches_.back())) {
      const int first = static_cast<int>(terms_.size());
      terms_.append_range(row);
      stretches_.push_back(
          {{node, node}, {first, static_cast<int>(terms_.size())}, graph.cells[node], total});
    }
    ++stretches_.back().nodes.end;
    for (RemoteLink& link : std::span(remote_links_).subspan(earlier_links))
      link.stretch = static_cast<int>(stretches_.size()) - 1;
  }
  remote_values_.resize(remote_links_.size());
}

/// y = start(x, b, g) - g A x, with g = gain(diagonal).
template <class Gain, class Start>
void GraphLaplacian::sweep(Vec b, Vec x, Vec y, const Gain& gain, const Start& start) {
  const Reading given(b), source(x);
  const Writing target(y);
  check(PetscSFBcastBegin(remote_ends_.get(), MPI_DOUBLE, source.data(), remote_values_.data(), MPI_REPLACE));
  simd::fused([&, xs = source.data(), bs = given.data()] {
    for (const Stretch& stretch : stretches_) {
      const double own = diagonal(stretch), g = gain(own);
      const std::span<const Term> terms(terms_.data() + stretch.terms.begin, stretch.terms.size());
      fill(stretch.nodes, target.data(), [=](const auto& load) {
        auto product = own * load(xs);
        for (const Term& term : terms) product -= term.conductance * load(xs + term.offset);
        return start(load(xs), load(bs), g) - g * product;
      });
    }
  });
  check(PetscSFBcastEnd(remote_ends_.get(), MPI_DOUBLE, source.data(), remote_values_.data(), MPI_REPLACE));
  const double* value = remote_values_.data();
  for (const RemoteLink& link : remote_links_)
    target.data()[link.node] += gain(diagonal(stretches_[link.stretch])) * link.conductance * *value++;
}

void GraphLaplacian::multiply(Vec x, Vec y) {
  sweep(x, x, y, [](double) { return -1.0; }, [](auto, auto, double) { return 0.0; });
}

void GraphLaplacian::residual(Vec b, Vec x, Vec y) {
  sweep(b, x, y, [](double) { return 1.0; }, [](auto, auto given, double) { return given; });
}

void GraphLaplacian::relax(double weight, Vec b, Vec x, Vec y) {
  sweep(
      b, x, y, [weight](double own) { return weight / own; },
      [](auto source, auto given, double gain) { return source + gain * given; });
}

void GraphLaplacian::relax_from_zero(double weight, Vec b, Vec y) const {
  const Reading given(b);
  const Writing target(y);
  for (const Stretch& stretch : stretches_) {
    fill(
        stretch.nodes, target.data(),
        [gain = weight / diagonal(stretch), bs = given.data()](const auto& load) { return gain * load(bs); });
  }
}

}  // namespace equipart
