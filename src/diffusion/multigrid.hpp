#pragma once

#include <petscksp.h>

#include <cstdint>
#include <deque>

#include "diffusion/graph_laplacian.hpp"
#include "equipart/runtime/report.hpp"

namespace equipart {

/// Solves (shift - laplacian) x = b on the sites of a grid, with zero flux through the edge of its mask, by
/// conjugate gradients and PETSc's multigrid. The levels are built once, for all shifts. PETSc's options for
/// it start with -wall_. Every method is collective.
class Multigrid {
 public:
  /// `sides` are those of a cell. The shift is 0.
  Multigrid(const Grid& grid, const std::array<double, 3>& sides);

  /// Of the mask, for each site.
  const Pieces& pieces() const { return pieces_; }
  OwnedVec new_vector() const;

  void set_shift(double shift);
  /// b = (shift - laplacian) x
  void apply(Vec x, Vec b) { levels_[0].laplacian.multiply(x, b); }
  /// Improves `x` until the residual has this root mean square, and is small beside b. The report falls
  /// short if PETSc stopped above that root mean square.
  SolveReport solve(Vec b, Vec x, double tolerance);

 private:
  using OwnedMat = Owned<Mat, MatDestroy>;

  struct Level {
    explicit Level(const CellGraph& graph);
    void smooth(Vec b, Vec x, bool from_zero);
    void attach(PC cycle, int height);

    GraphLaplacian laplacian;
    OwnedMat matrix;         // a shell around it
    OwnedMat interpolation;  // from the next level
    OwnedVec scratch;
  };

  /// One node for each rank's share of each piece. It is factorised on every rank.
  struct Coarsest {
    OwnedMat matrix;
    OwnedVec cells, conductance;  // of each node
  };

  void set_up_solver(const Comm& comm);

  std::deque<Level> levels_;  // from the finest; PETSc holds their addresses
  Coarsest coarsest_;
  Pieces pieces_;
  Owned<KSP, KSPDestroy> solver_;
  double sites_;
};

}  // namespace equipart
