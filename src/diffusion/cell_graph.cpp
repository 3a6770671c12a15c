#include "diffusion/cell_graph.hpp"

#include <cmath>
#include <numeric>

#include "equipart/space/halo.hpp"

namespace equipart {
namespace {

PetscInt first_of(const Comm& comm, std::size_t count) {
  return static_cast<PetscInt>(comm.sum_before(static_cast<double>(count)));
}

/// The coarse node at the end of each link that leaves this rank, in the order of the links.
std::vector<PetscInt> remote_parents(const CellGraph& fine, const Coarsening& coarse) {
  std::vector<PetscInt> parents(coarse.parent.begin(), coarse.parent.end());
  for (PetscInt& parent : parents) parent += coarse.graph.first;
  const OwnedStar star = remote_ends(fine);
  PetscInt count = 0;
  check(PetscSFGetGraph(star.get(), nullptr, &count, nullptr, nullptr));
  std::vector<PetscInt> ends(count);
  check(PetscSFBcastBegin(star.get(), MPIU_INT, parents.data(), ends.data(), MPI_REPLACE));
  check(PetscSFBcastEnd(star.get(), MPIU_INT, parents.data(), ends.data(), MPI_REPLACE));
  return ends;
}

/// Gives the coarse graph the links that join different parents, with those in parallel merged.
void inherit_links(const CellGraph& fine, Coarsening& coarse) {
  CellGraph& graph = coarse.graph;
  const std::vector<PetscInt> remote = remote_parents(fine, coarse);
  const auto for_each_kept = [&](const auto& visit) {
    auto next_remote = remote.begin();
    for (int node = 0; node < fine.size(); ++node) {
      const int parent = coarse.parent[node];
      for (CellGraph::Link link : fine.links_of(node)) {
        link.to = fine.owns(link.to) ? graph.first + coarse.parent[link.to - fine.first] : *next_remote++;
        if (link.to != graph.first + parent) visit(parent, link);
      }
    }
  };

  std::vector<std::size_t> begins(graph.size() + 1);
  for_each_kept([&](int parent, const CellGraph::Link&) { ++begins[parent + 1]; });
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
  std::vector<std::size_t> ends = begins;
  Buffer<CellGraph::Link> rows(begins.back());
  for_each_kept([&](int parent, const CellGraph::Link& link) {
    CellGraph::Link* same = std::ranges::find(rows.data() + begins[parent], rows.data() + ends[parent],
                                              link.to, &CellGraph::Link::to);
    if (same == rows.data() + ends[parent]) rows[ends[parent]++] = {link.to, 0, link.axis};
    same->faces += link.faces;
  });
  graph.links.reserve(
      std::transform_reduce(ends.begin(), ends.end(), begins.begin(), 0UZ, std::plus(), std::minus()));
  for (int node = 0; node < graph.size(); ++node) {
    graph.links.insert(graph.links.end(), rows.data() + begins[node], rows.data() + ends[node]);
    graph.first_link.push_back(graph.links.size());
  }
}

}  // namespace

CellGraph graph_of(const Grid& grid, const std::array<double, 3>& sides) {
  const int dimension = grid.dimension();
  const std::size_t sites = grid.measure()->size();
  const Box owned = grid.owned();
  CellGraph graph{
      .comm = grid.comm(), .first = first_of(grid.comm(), sites), .blocks = owned.sizes(), .side = sides};
  grid.comm().reduce(std::span<int>(graph.blocks), MPI_MAX);
  for (int axis = 0; axis < 3; ++axis) graph.conductance[axis] = 1 / (sides[axis] * sides[axis]);

  Block<double> numbers(owned.grown(dimension, 1, 1), -1);
  for (const CellRun& run : grid.runs()) {
    double* row = numbers.at(run.i.begin, run.j, run.k);
    std::iota(row, row + run.i.size(), static_cast<double>(graph.first + run.first_site));
  }
  exchange_halo(grid.partition(), numbers, 1);

  graph.cells.assign(sites, 1);
  graph.block.reserve(sites);
  graph.first_link.reserve(sites + 1);
  graph.links.reserve(2 * dimension * sites);
  for (const CellRun& run : grid.runs()) {
    for (int i = run.i.begin; i < run.i.end; ++i) {
      const double* cell = numbers.at(i, run.j, run.k);
      const auto link = [&](int axis, int direction) {
        const double other = cell[direction * numbers.stride(axis)];
        if (other >= 0) graph.links.push_back({static_cast<PetscInt>(other), 1, axis});
      };
      for (int axis = dimension - 1; axis >= 0; --axis) link(axis, -1);
      for (int axis = 0; axis < dimension; ++axis) link(axis, 1);
      graph.first_link.push_back(graph.links.size());
      graph.block.push_back({i - owned[0].begin, run.j - owned[1].begin, run.k - owned[2].begin});
    }
  }
  return graph;
}

OwnedStar remote_ends(const CellGraph& graph) {
  std::vector<PetscInt> ends;
  for (const CellGraph::Link& link : graph.links) {
    if (!graph.owns(link.to)) ends.push_back(link.to);
  }
  Owned<PetscLayout, PetscLayoutDestroy> layout;
  check(PetscLayoutCreateFromSizes(graph.comm.get(), graph.size(), PETSC_DECIDE, 1, layout.out()));
  OwnedStar star;
  check(PetscSFCreate(graph.comm.get(), star.out()));
  check(PetscSFSetGraphLayout(star.get(), layout.get(), static_cast<PetscInt>(ends.size()), nullptr,
                              PETSC_COPY_VALUES, ends.data()));
  return star;
}

Coarsening coarsen(const CellGraph& fine) {
  double shortest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    if (fine.blocks[axis] > 1) shortest = std::min(shortest, fine.side[axis]);
  }
  CellGraph graph{.comm = fine.comm};
  Triple halvings{};
  for (int axis = 0; axis < 3; ++axis) {
    halvings[axis] = fine.blocks[axis] > 1 && fine.side[axis] < 1.45 * shortest ? 1 : 0;
    graph.blocks[axis] = (fine.blocks[axis] + halvings[axis]) >> halvings[axis];
    graph.side[axis] = std::ldexp(fine.side[axis], halvings[axis]);
    graph.conductance[axis] = std::ldexp(fine.conductance[axis], -halvings[axis]);
  }

  DisjointSets sets(fine.size());
  for (int node = 0; node < fine.size(); ++node) {
    for (const CellGraph::Link& link : fine.links_of(node)) {
      if (!fine.owns(link.to) || link.to > fine.first + node) continue;
      const int other = static_cast<int>(link.to - fine.first), a = link.axis;
      if (fine.block[node][a] >> halvings[a] == fine.block[other][a] >> halvings[a]) sets.join(node, other);
    }
  }
  Pieces joined = std::move(sets).numbered();

  graph.first = first_of(fine.comm, joined.count);
  graph.cells.resize(joined.count);
  graph.block.resize(joined.count);
  for (int node = 0; node < fine.size(); ++node) {
    const int parent = joined.of_node[node];
    graph.cells[parent] += fine.cells[node];
    for (int axis = 0; axis < 3; ++axis) graph.block[parent][axis] = fine.block[node][axis] >> halvings[axis];
  }
  Coarsening coarse{std::move(graph), std::move(joined.of_node)};
  inherit_links(fine, coarse);
  return coarse;
}

Pieces pieces_of(const CellGraph& graph) {
  std::vector<std::array<int, 2>> pairs;
  for (int node = 0; node < graph.size(); ++node) {
    for (const CellGraph::Link& link : graph.links_of(node))
      pairs.push_back({static_cast<int>(graph.first + node), static_cast<int>(link.to)});
  }
  DisjointSets sets(graph.comm.sum(graph.size()));
  for (const auto& [a, b] : graph.comm.gather(pairs)) sets.join(a, b);
  std::vector<int> all = std::move(sets).numbered().of_node;
  graph.comm.broadcast(all);
  return {std::ranges::max(all) + 1, {all.begin() + graph.first, all.begin() + graph.first + graph.size()}};
}

}  // namespace equipart
