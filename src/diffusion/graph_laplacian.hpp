#pragma once

#include "diffusion/cell_graph.hpp"
#include "runtime/vectors.hpp"

namespace equipart {

/// A = shift - laplacian on a graph, with each row times the cells of its node. Consecutive nodes nearly
/// always have the same stencil, which is held once, so a product reads only the vectors, in whole packs.
/// Every method that takes a vector is collective.
class GraphLaplacian {
 public:
  /// Collective. The shift is 0.
  explicit GraphLaplacian(const CellGraph& graph);

  void set_shift(double shift) { shift_ = shift; }

  /// y = A x
  void multiply(Vec x, Vec y);
  /// y = b - A x
  void residual(Vec b, Vec x, Vec y);
  /// y = x + weight (b - A x) / diagonal
  void relax(double weight, Vec b, Vec x, Vec y);
  /// The same from x = 0.
  void relax_from_zero(double weight, Vec b, Vec y) const;

 private:
  struct Term {
    int offset;
    double conductance;
    bool operator==(const Term&) const = default;
  };
  struct Stretch {
    Range nodes;
    Range terms;  // the links within this rank
    int cells;
    double conductance;  // of all links
  };
  struct RemoteLink {
    int node, stretch;
    double conductance;
  };

  double diagonal(const Stretch& stretch) const { return shift_ * stretch.cells + stretch.conductance; }
  template <class Gain, class Start>
  void sweep(Vec b, Vec x, Vec y, const Gain& gain, const Start& start);

  std::vector<Stretch> stretches_;
  std::vector<Term> terms_;
  std::vector<RemoteLink> remote_links_;
  OwnedStar remote_ends_;
  std::vector<double> remote_values_;
  double shift_ = 0;
};

}  // namespace equipart
