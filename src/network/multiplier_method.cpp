#include "network/multiplier_method.hpp"

#include <numeric>

#include "equipart/numerics/random.hpp"

namespace equipart {
namespace {

using Vector = Lagrangian::Vector;

constexpr int most_rounds = 200;
constexpr double least_severity = 300, most_severity = 1e11;

double dot(const Comm& comm, const Vector& a, const Vector& b) {
  return comm.sum(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
}

}  // namespace

MultiplierMethod::MultiplierMethod(Lagrangian& function, const Vector& start)
    : function_(function),
      unknowns_(function.unknowns),
      newton_(function),
      frame_{unknowns_.lower, unknowns_.upper, start, start, 1} {
  const auto is_finite_at = [&](const Vector& x) {
    double sum = function.move_to(x);
    Vector gradient = function.cost_gradient();
    for (const Lagrangian::Row& row : function.rows) sum += row.excess;
    return std::isfinite(sum + dot(unknowns_.comm, gradient, gradient));
  };
  for (const Part part : {Part::nodes, Part::edges}) {
    Vector x = start;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (unknowns_.part_of(i) == part && std::isfinite(unknowns_.lower[i])) x[i] = unknowns_.lower[i];
    }
    shuns_lower_[static_cast<int>(part)] = !is_finite_at(x);
  }
  if (!is_finite_at(start)) throw InputError("the loss or a constraint is not finite at the start");
}

double MultiplierMethod::survey(const Vector& x) {
  const Comm& comm = unknowns_.comm;
  const auto is_held = [&](std::size_t i) { return unknowns_.lower[i] == unknowns_.upper[i]; };
  for (Lagrangian::Row& row : function_.rows) row.penalty = 0;
  function_.move_to(x);
  function_.linearise();
  const Vector gradient = function_.gradient(), cost_gradient = function_.cost_gradient();
  Vector curvatures = function_.bands()[0], sizes(x.size());

  const double count = comm.sum(static_cast<double>(x.size())), norm = std::sqrt(dot(comm, x, x) / count);
  double scale = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double lower = unknowns_.lower[i];
    const bool shuns =
        shuns_lower_[static_cast<int>(unknowns_.part_of(i))] && std::isfinite(lower) && x[i] > lower;
    frame_.lower[i] = shuns ? std::lerp(lower, x[i], 0.02) : lower;
    sizes[i] = shuns ? x[i] - lower : std::abs(x[i]) + (norm > 0 ? 0.01 * norm : 1);
    // Where the function is nearly straight, a step is as long as the unknown is large.
    const double slope = std::max(std::abs(cost_gradient[i]), std::abs(gradient[i] - cost_gradient[i]));
    frame_.least_curvatures[i] = 0.1 * slope / sizes[i];
    curvatures[i] = is_held(i) ? 0 : std::max(std::abs(curvatures[i]), frame_.least_curvatures[i]);
    scale += curvatures[i] * sizes[i] * sizes[i];
  }
  frame_.unit = comm.sum(scale) / count;
  if (frame_.unit == 0) frame_.unit = 1;

  double distance = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    frame_.scales[i] = curvatures[i] > 0 ? std::sqrt(frame_.unit / curvatures[i]) : sizes[i];
    if (is_held(i)) continue;
    const double newton = -gradient[i] * std::pow(frame_.scales[i], 2) / frame_.unit;
    distance += std::pow(
        std::clamp(newton, unknowns_.lower[i] - x[i], unknowns_.upper[i] - x[i]) / frame_.scales[i], 2);
  }

  row_sizes_.clear();
  for (Lagrangian::Row& row : function_.rows) {
    const Vector slopes = function_.gradient_of(row);
    std::array<double, 2> sums{};
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (is_held(i)) continue;
      sums[0] += std::abs(slopes[i]) * sizes[i];
      sums[1] += std::pow(slopes[i] * frame_.scales[i], 2);
    }
    comm.reduce(std::span<double>(sums), MPI_SUM);
    const double size = row_sizes_.emplace_back(std::max({sums[0], std::abs(row.target), 1e-100}));
    row.penalty = severity_ * frame_.unit / std::max(sums[1], 1e-2 * size * size / count);
  }
  return std::sqrt(comm.sum(distance) / count);
}

/// An inequality with a multiplier must be met exactly.
double MultiplierMethod::worst_excess(const Lagrangian::Row** worst) const {
  double largest = 0;
  for (std::size_t n = 0; const Lagrangian::Row& row : function_.rows) {
    const double excess =
        (row.is_inequality() && row.multiplier == 0 ? row.excess : std::abs(row.excess)) / row_sizes_[n++];
    if (excess <= largest) continue;
    largest = excess;
    if (worst != nullptr) *worst = &row;
  }
  return largest;
}

SolveReport MultiplierMethod::minimise(Vector& x, double tolerance, const Progress& progress) {
  SolveReport report;
  severity_ = least_severity;
  double distance = 0, excess_before = INFINITY;
  bool has_corrected = false;
  for (int round = 0; round < most_rounds && severity_ < most_severity; ++round) {
    distance = survey(x);
    const double excess = worst_excess(), error = std::max(distance, excess);
    if (!std::isfinite(distance + excess) || std::abs(function_.cost()) > 1e150)
      throw InputError("the cost has no least value; bound the resource, or give it a budget");
    if (error < tolerance) return report;
    progress(std::clamp(std::log(error) / std::log(tolerance), 0.0, 1.0));
    if (has_corrected && excess > std::max(tolerance, std::exchange(excess_before, excess) / 4))
      severity_ *= 10;
    has_corrected =
        newton_.descend(x, frame_, std::max(0.3 * tolerance, 1e-4 * std::min(error, 1.0)), report.iterations);
    function_.move_to(x);
    for (Lagrangian::Row& row : function_.rows) row.multiplier = row.pull();
  }
  const Lagrangian::Row* worst = nullptr;
  const double excess = worst_excess(&worst);
  report.shortfall =
      excess > distance || excess > 1e-6
          ? fmt::format("\"{}\" is missed by {:.2g} of its size; the constraints and bounds may conflict",
                        worst->constraint->text, excess)
          : fmt::format("the resource is {:.2g} of its size from a stationary point", distance);
  return report;
}

/// Conjugate gradients on a random right side meet a direction of negative curvature before they converge.
bool MultiplierMethod::is_saddle(const Vector& x) {
  const Comm& comm = unknowns_.comm;
  function_.linearise();
  Vector scales(x.size()), residual(x.size()), along(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] == unknowns_.lower[i] || x[i] == unknowns_.upper[i]) continue;
    scales[i] = frame_.scales[i] / std::sqrt(frame_.unit);
    residual[i] = Random(0, unknowns_.share.first * unknowns_.levels + i).uniform() - 0.5;
  }
  Vector direction = residual;
  const double first = dot(comm, residual, residual);
  double square = first;
  for (int step = 0; step < 300 && square > 1e-12 * first; ++step) {
    std::ranges::transform(direction, scales, along.begin(), std::multiplies());
    Vector product = function_.times(along);
    // The shift lets a flat direction pass.
    for (std::size_t i = 0; i < x.size(); ++i) product[i] = product[i] * scales[i] + 1e-6 * direction[i];
    const double curvature = dot(comm, direction, product);
    if (curvature <= 0) return true;
    for (std::size_t i = 0; i < x.size(); ++i) residual[i] -= square / curvature * product[i];
    const double before = std::exchange(square, dot(comm, residual, residual));
    for (std::size_t i = 0; i < x.size(); ++i) direction[i] = residual[i] + square / before * direction[i];
  }
  return false;
}

}  // namespace equipart
