#include "network/box_newton.hpp"

namespace equipart {
namespace {

template <class Entry>
void fill(Vec vector, std::size_t size, Entry entry) {
  const Writing values(vector);
  for (std::size_t i = 0; i < size; ++i) values.data()[i] = entry(i);
}

std::vector<double> entries_of(Vec vector, std::size_t size) {
  const Reading values(vector);
  return {values.data(), values.data() + size};
}

/// For settings that TAO has no function for.
void set_unless_given(const char* option, const char* value) {
  PetscBool is_given = PETSC_FALSE;
  check(PetscOptionsHasName(nullptr, nullptr, option, &is_given));
  if (is_given == PETSC_FALSE) check(PetscOptionsSetValue(nullptr, option, value));
}

}  // namespace

BoxNewton::BoxNewton(Lagrangian& function) : function_(function) {
  MPI_Comm comm = function.unknowns.comm.get();
  const auto size = static_cast<PetscInt>(function.unknowns.size());
  for (OwnedVec* vector : {&z_, &lower_, &upper_})
    check(VecCreateMPI(comm, size, PETSC_DETERMINE, vector->out()));
  check(MatCreateShell(comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, this, hessian_.out()));
  check(MatShellSetOperation(hessian_.get(), MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
  check(MatCreateAIJ(comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, 3, nullptr, 0, nullptr,
                     tridiagonal_.out()));

  check(TaoCreate(comm, tao_.out()));
  Tao tao = tao_.get();
  check(TaoSetOptionsPrefix(tao, "network_"));
  check(TaoSetType(tao, TAOBNTR));
  check(TaoSetSolution(tao, z_.get()));
  check(TaoSetObjectiveAndGradient(tao, nullptr, evaluate, this));
  check(TaoSetHessian(tao, hessian_.get(), tridiagonal_.get(), linearise, this));
  check(TaoSetMaximumIterations(tao, 12));
  check(TaoSetInitialTrustRegionRadius(tao, std::sqrt(function.unknowns.comm.sum(1.0 * size))));
  set_unless_given("-network_tao_bnk_init_type", "constant");
  set_unless_given("-network_tao_bnk_pc_type", "bjacobi");
  set_unless_given("-network_tao_bnk_ksp_max_it", "300");
  set_unless_given("-network_tao_bnk_ksp_rtol", "1e-4");
  check(TaoSetFromOptions(tao));
}

/// A point that rounding leaves a hair from a bound is on it.
BoxNewton::Vector BoxNewton::point_at(Vec z) const {
  Vector x = entries_of(z, origin_.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double move = frame_->scales[i] * x[i], hair = 1e-14 * std::abs(move);
    x[i] = origin_[i] + move;
    if (x[i] - hair <= frame_->lower[i]) x[i] = frame_->lower[i];
    if (x[i] + hair >= frame_->upper[i]) x[i] = frame_->upper[i];
  }
  return x;
}

void BoxNewton::write_scaled(const Vector& gradient, Vec scaled) const {
  fill(scaled, gradient.size(),
       [&](std::size_t i) { return gradient[i] * frame_->scales[i] / frame_->unit; });
}

/// The preconditioner is exact along the time of each site, and kept diagonally dominant.
void BoxNewton::assemble_tridiagonal() const {
  const auto [diagonal, onward] = function_.bands();
  const Unknowns& unknowns = function_.unknowns;
  const Vector& scales = frame_->scales;
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    const auto row = static_cast<PetscInt>(unknowns.share.first * unknowns.levels + i);
    const bool has_before = i % unknowns.levels > 0, has_after = (i + 1) % unknowns.levels > 0;
    const double before = has_before ? onward[i - 1] : 0, after = onward[i],
                 ties = std::abs(before) + std::abs(after);
    const double own = ties + std::max(std::abs(diagonal[i]) - ties, frame_->least_curvatures[i]),
                 factor = scales[i] / frame_->unit;
    const std::array<PetscInt, 3> columns{has_before ? row - 1 : -1, row, has_after ? row + 1 : -1};
    const std::array values{has_before ? factor * before * scales[i - 1] : 0,
                            own > 0 ? (1 + 1e-10) * factor * own * scales[i] : 1,
                            has_after ? factor * after * scales[i + 1] : 0};
    check(MatSetValues(tridiagonal_.get(), 1, &row, 3, columns.data(), values.data(), INSERT_VALUES));
  }
  check(MatAssemblyBegin(tridiagonal_.get(), MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(tridiagonal_.get(), MAT_FINAL_ASSEMBLY));
}

PetscErrorCode BoxNewton::evaluate(Tao /*tao*/, Vec z, PetscReal* value, Vec gradient, void* self) {
  const auto& newton = *static_cast<BoxNewton*>(self);
  *value = newton.function_.move_to(newton.point_at(z)) / newton.frame_->unit;
  newton.write_scaled(newton.function_.gradient(), gradient);
  double norm = 0;
  check(VecNorm(gradient, NORM_2, &norm));
  if (std::isfinite(*value + norm)) return 0;
  *value = 1e100;  // TAO stops at an infinite value, but steps back from a large one
  return VecSet(gradient, 1);
}

PetscErrorCode BoxNewton::linearise(Tao /*tao*/, Vec z, Mat /*hessian*/, Mat /*preconditioner*/, void* self) {
  const auto& newton = *static_cast<BoxNewton*>(self);
  newton.function_.move_to(newton.point_at(z));
  newton.function_.linearise();
  newton.assemble_tridiagonal();
  return 0;
}

PetscErrorCode BoxNewton::multiply(Mat hessian, Vec direction, Vec product) {
  BoxNewton* newton = nullptr;
  check(MatShellGetContext(hessian, static_cast<void*>(&newton)));
  Vector along = entries_of(direction, newton->origin_.size());
  std::ranges::transform(along, newton->frame_->scales, along.begin(), std::multiplies());
  newton->write_scaled(newton->function_.times(along), product);
  return 0;
}

bool BoxNewton::descend(Vector& x, const Frame& frame, double tolerance, int& steps) {
  frame_ = &frame;
  origin_ = x;
  const auto bound = [&](const Vector& values) {
    return [&](std::size_t i) {
      return std::clamp((values[i] - x[i]) / frame.scales[i], PETSC_NINFINITY, PETSC_INFINITY);
    };
  };
  fill(lower_.get(), x.size(), bound(frame.lower));
  fill(upper_.get(), x.size(), bound(frame.upper));
  check(VecSet(z_.get(), 0));
  PetscInt count = 0;
  check(VecGetSize(z_.get(), &count));
  Tao tao = tao_.get();
  check(TaoSetVariableBounds(tao, lower_.get(), upper_.get()));
  check(TaoSetTolerances(tao, tolerance * std::sqrt(count), 0, 0));
  check(TaoSolve(tao));
  x = point_at(z_.get());
  check(TaoGetIterationNumber(tao, &count));
  steps += static_cast<int>(count);
  TaoConvergedReason reason = TAO_CONTINUE_ITERATING;
  check(TaoGetConvergedReason(tao, &reason));
  return reason != TAO_DIVERGED_MAXITS;
}

}  // namespace equipart
