#include "diffusion/multigrid.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace equipart {
namespace {

/// From compressed rows. The columns are the nodes of `graph`.
Owned<Mat, MatDestroy> assembled(const CellGraph& graph, const std::vector<PetscInt>& starts,
                                 const std::vector<PetscInt>& columns, const std::vector<double>& values) {
  Owned<Mat, MatDestroy> matrix;
  check(MatCreate(graph.comm.get(), matrix.out()));
  Mat raw = matrix.get();
  check(MatSetSizes(raw, static_cast<PetscInt>(starts.size() - 1), graph.size(), PETSC_DECIDE, PETSC_DECIDE));
  check(MatSetType(raw, MATAIJ));
  check(MatSeqAIJSetPreallocationCSR(raw, starts.data(), columns.data(), values.data()));
  check(MatMPIAIJSetPreallocationCSR(raw, starts.data(), columns.data(), values.data()));
  return matrix;
}

/// -laplacian, times the cells in each node.
Owned<Mat, MatDestroy> stiffness(const CellGraph& graph) {
  std::vector<PetscInt> starts{0}, columns;
  std::vector<double> values;
  for (int node = 0; node < graph.size(); ++node) {
    for (const CellGraph::Link& link : graph.links_of(node)) {
      columns.push_back(link.to);
      values.push_back(-graph.conductance_of(link));
    }
    columns.push_back(graph.first + node);
    values.push_back(-std::accumulate(values.begin() + starts.back(), values.end(), 0.0));
    starts.push_back(static_cast<PetscInt>(columns.size()));
  }
  return assembled(graph, starts, columns, values);
}

/// Each node takes the value of its parent.
Owned<Mat, MatDestroy> from_parents(const CellGraph& coarse, const std::vector<int>& parent) {
  std::vector<PetscInt> starts(parent.size() + 1), columns(parent.begin(), parent.end());
  std::ranges::iota(starts, 0);
  for (PetscInt& column : columns) column += coarse.first;
  return assembled(coarse, starts, columns, std::vector(columns.size(), 1.0));
}

GraphLaplacian& laplacian_in(Mat shell) {
  GraphLaplacian* laplacian = nullptr;
  check(MatShellGetContext(shell, static_cast<void*>(&laplacian)));
  return *laplacian;
}

PetscErrorCode multiply(Mat shell, Vec x, Vec y) {
  laplacian_in(shell).multiply(x, y);
  return 0;
}

PetscErrorCode residual(Mat shell, Vec b, Vec x, Vec y) {
  laplacian_in(shell).residual(b, x, y);
  return 0;
}

}  // namespace

Multigrid::Level::Level(const CellGraph& graph) : laplacian(graph) {
  check(MatCreateShell(graph.comm.get(), graph.size(), graph.size(), PETSC_DECIDE, PETSC_DECIDE, &laplacian,
                       matrix.out()));
  check(MatShellSetOperation(matrix.get(), MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
  check(MatCreateVecs(matrix.get(), scratch.out(), nullptr));
}

/// Jacobi sweeps with Chebyshev's weights. The eigenvalues of A / diagonal lie under 2.
void Multigrid::Level::smooth(Vec b, Vec x, bool from_zero) {
  constexpr int sweeps = 4;  // even, so that the last one writes x
  constexpr double lowest = 0.5, highest = 2;
  Vec other = scratch.get();
  for (int n = 0; n < sweeps; ++n, std::swap(x, other)) {
    const double weight =
        1 / std::lerp(lowest, highest, (1 + std::cos(std::numbers::pi * (n + 0.5) / sweeps)) / 2);
    n == 0 && from_zero ? laplacian.relax_from_zero(weight, b, other) : laplacian.relax(weight, b, x, other);
  }
}

void Multigrid::Level::attach(PC cycle, int height) {
  const auto smooth_level = [](PC shell, Vec b, Vec x, Vec, PetscReal, PetscReal, PetscReal, PetscInt,
                               PetscBool from_zero, PetscInt* taken,
                               PCRichardsonConvergedReason* reason) -> PetscErrorCode {
    Level* level = nullptr;
    check(PCShellGetContext(shell, static_cast<void*>(&level)));
    level->smooth(b, x, from_zero == PETSC_TRUE);
    *taken = 1;
    *reason = PCRICHARDSON_CONVERGED_ITS;
    return 0;
  };
  KSP smoother = nullptr;
  PC shell = nullptr;
  check(PCMGGetSmoother(cycle, height, &smoother));
  check(KSPSetType(smoother, KSPRICHARDSON));
  check(KSPSetOperators(smoother, matrix.get(), matrix.get()));
  check(KSPGetPC(smoother, &shell));
  check(PCSetType(shell, PCSHELL));
  check(PCShellSetContext(shell, this));
  check(PCShellSetApplyRichardson(shell, smooth_level));
  check(PCMGSetResidual(cycle, height, residual, matrix.get()));
  check(PCMGSetR(cycle, height, scratch.get()));
  check(PCMGSetInterpolation(cycle, height, interpolation.get()));
}

Multigrid::Multigrid(const Grid& grid, const std::array<double, 3>& sides)
    : sites_(static_cast<double>(grid.measure()->global_size())) {
  const LoggedEvent event("WallLevels");
  CellGraph graph = graph_of(grid, sides);
  std::vector<int> ancestors(graph.size());
  std::ranges::iota(ancestors, 0);
  do {
    Coarsening coarse = coarsen(graph);
    Level& level = levels_.emplace_back(graph);
    graph = std::move(coarse.graph);
    level.interpolation = from_parents(graph, coarse.parent);
    for (int& node : ancestors) node = coarse.parent[node];
  } while (!graph.is_coarsest());

  coarsest_.matrix = stiffness(graph);
  check(MatCreateVecs(coarsest_.matrix.get(), coarsest_.cells.out(), coarsest_.conductance.out()));
  check(MatGetDiagonal(coarsest_.matrix.get(), coarsest_.conductance.get()));
  std::ranges::copy(graph.cells, Writing(coarsest_.cells.get()).data());

  const Pieces pieces = pieces_of(graph);
  for (int& node : ancestors) node = pieces.of_node[node];
  pieces_ = {pieces.count, std::move(ancestors)};
  set_up_solver(grid.comm());
}

void Multigrid::set_up_solver(const Comm& comm) {
  check(KSPCreate(comm.get(), solver_.out()));
  KSP solver = solver_.get();
  check(KSPSetOptionsPrefix(solver, "wall_"));
  check(KSPSetType(solver, KSPCG));
  check(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  check(KSPSetInitialGuessNonzero(solver, PETSC_TRUE));
  check(KSPSetOperators(solver, levels_[0].matrix.get(), levels_[0].matrix.get()));

  PC cycle = nullptr;
  check(KSPGetPC(solver, &cycle));
  check(PCSetType(cycle, PCMG));
  int height = static_cast<int>(levels_.size());
  check(PCMGSetLevels(cycle, height + 1, nullptr));
  for (Level& level : levels_) level.attach(cycle, height--);
  KSP direct = nullptr;
  check(PCMGGetCoarseSolve(cycle, &direct));
  check(KSPSetOperators(direct, coarsest_.matrix.get(), coarsest_.matrix.get()));
  check(KSPSetFromOptions(solver));
}

OwnedVec Multigrid::new_vector() const {
  OwnedVec vector;
  check(VecDuplicate(levels_[0].scratch.get(), vector.out()));
  return vector;
}

void Multigrid::set_shift(double shift) {
  for (Level& level : levels_) level.laplacian.set_shift(shift);
  OwnedVec diagonal;
  check(VecDuplicate(coarsest_.cells.get(), diagonal.out()));
  check(VecWAXPY(diagonal.get(), shift, coarsest_.cells.get(), coarsest_.conductance.get()));
  check(MatDiagonalSet(coarsest_.matrix.get(), diagonal.get(), INSERT_VALUES));
}

SolveReport Multigrid::solve(Vec b, Vec x, double tolerance) {
  constexpr int most_iterations = 200;
  // Otherwise a few uneven cells among many even ones would never be evened out.
  constexpr double most_of_right_side = 0.03;
  double size = 0;
  check(VecNorm(b, NORM_2, &size));
  check(KSPSetTolerances(solver_.get(), 0, std::min(tolerance * std::sqrt(sites_), most_of_right_side * size),
                         PETSC_MAX_REAL, most_iterations));
  check(KSPSolve(solver_.get(), b, x));
  PetscInt taken = 0;
  check(KSPGetIterationNumber(solver_.get(), &taken));
  SolveReport report{static_cast<int>(taken)};
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  double residual = 0;
  check(KSPGetConvergedReason(solver_.get(), &reason));
  check(KSPGetResidualNorm(solver_.get(), &residual));
  if (reason < 0 && !(residual <= tolerance * std::sqrt(sites_))) {
    report.shortfall = fmt::format(
        "the multigrid solve ended with {} after {} iterations, at a residual of {:.2g} "
        "against a tolerance of {:.2g}",
        KSPConvergedReasons[reason], taken, residual / std::sqrt(sites_), tolerance);
  }
  return report;
}

}  // namespace equipart
