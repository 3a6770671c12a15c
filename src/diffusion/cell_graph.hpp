#pragma once

#include <petscsf.h>

#include <vector>

#include "equipart/runtime/petsc.hpp"
#include "equipart/space/grid.hpp"
#include "numerics/disjoint_sets.hpp"

namespace equipart {

/// Connected groups of a grid's inside cells, and the open faces between them. Each node lies in one block of
/// a lattice over its rank's cells. Nodes are numbered rank by rank.
struct CellGraph {
  struct Link {
    PetscInt to;
    int faces;  ///< of the grid's cells
    int axis;
  };

  Comm comm;
  PetscInt first = 0;                   ///< the number of this rank's first node
  Triple blocks{};                      ///< the most that a rank's lattice has along each axis
  std::array<double, 3> side{};         ///< of a block
  std::array<double, 3> conductance{};  ///< of one face: its area over the distance between the nodes
  std::vector<Triple> block{};          ///< of each node
  std::vector<int> cells{};             ///< in each node
  std::vector<std::size_t> first_link{0};
  std::vector<Link> links{};

  int size() const { return static_cast<int>(cells.size()); }
  bool owns(PetscInt node) const { return first <= node && node < first + size(); }
  std::span<const Link> links_of(int node) const {
    return {links.data() + first_link[node], links.data() + first_link[node + 1]};
  }
  double conductance_of(const Link& link) const { return link.faces * conductance[link.axis]; }
  bool is_coarsest() const { return blocks == Triple{1, 1, 1}; }
};

/// Collective. One node for each site of the grid, whose cells have these sides.
CellGraph graph_of(const Grid& grid, const std::array<double, 3>& sides);

using OwnedStar = Owned<PetscSF, PetscSFDestroy>;

/// Collective. Brings a value from the far end of each link that leaves this rank, in the order of the links.
OwnedStar remote_ends(const CellGraph& graph);

struct Coarsening {
  CellGraph graph;
  std::vector<int> parent;  ///< of each finer node, among this rank's nodes
};

/// Collective. Doubles the blocks along their shortest sides. Nodes are joined only if they are connected
/// within the new block, so nothing leaks through a wall, however thin.
Coarsening coarsen(const CellGraph& fine);

/// Collective. Rank 0 holds all links, so the graph should be the coarsest.
/// The connected pieces of a graph, numbered alike on all ranks.
Pieces pieces_of(const CellGraph& graph);

}  // namespace equipart
