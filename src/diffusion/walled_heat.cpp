#include "diffusion/walled_heat.hpp"

#include <cmath>
#include <numbers>

namespace equipart {
namespace {

double shortest_side(const Geometry& geometry) {
  double side = INFINITY;
  for (int axis = 0; axis < geometry.dimension; ++axis) side = std::min(side, geometry.spacing(axis));
  return side;
}

std::array<double, 3> relative_sides(const Geometry& geometry) {
  std::array<double, 3> sides{1, 1, 1};
  for (int axis = 0; axis < geometry.dimension; ++axis)
    sides[axis] = geometry.spacing(axis) / shortest_side(geometry);
  return sides;
}

std::vector<double> piece_means(const Comm& comm, const Pieces& pieces, std::span<const double> values) {
  std::vector<double> sums(pieces.count), counts(pieces.count);
  for (std::size_t site = 0; site < values.size(); ++site) {
    sums[pieces.of_node[site]] += values[site];
    ++counts[pieces.of_node[site]];
  }
  comm.reduce(std::span(sums.data(), sums.size()), MPI_SUM);
  comm.reduce(std::span(counts.data(), counts.size()), MPI_SUM);
  std::ranges::transform(sums, counts, sums.begin(), std::divides());
  return sums;
}

}  // namespace

WalledHeat::WalledHeat(Grid grid, const Block<double>& density, double tolerance)
    : grid_(std::move(grid)),
      cell_time_(std::pow(shortest_side(grid_.geometry()), 2)),
      tolerance_(tolerance),
      multigrid_(grid_, relative_sides(grid_.geometry())),
      excess_(multigrid_.new_vector()),
      potential_(multigrid_.new_vector()),
      right_side_(multigrid_.new_vector()),
      scratch_(multigrid_.new_vector()) {
  start_from(density);
  Vec ratio = right_side_.get();
  check(VecCopy(excess_.get(), ratio));
  check(VecShift(ratio, 1 + tolerance));
  check(VecMin(ratio, nullptr, &least_ratio_));
  multigrid_.apply(excess_.get(), scratch_.get());
  check(VecMaxPointwiseDivide(scratch_.get(), ratio, &first_rate_));
  first_rate_ /= cell_time_;
}

void WalledHeat::start_from(const Block<double>& density) {
  const Pieces& pieces = multigrid_.pieces();
  const Writing excess(excess_.get());
  const std::span values(excess.data(), pieces.of_node.size());
  for (const CellRun& run : grid_.runs())
    std::copy_n(density.at(run.i.begin, run.j, run.k), run.i.size(), &values[run.first_site]);
  means_ = piece_means(grid_.comm(), pieces, values);
  for (std::size_t site = 0; site < values.size(); ++site) {
    const double mean = means_[pieces.of_node[site]];
    values[site] = mean > 0 ? values[site] / mean - 1 : 0;
  }
}

double WalledHeat::share_done() const {
  const Geometry& geometry = grid_.geometry();
  double longest = 0;
  for (int axis = 0; axis < geometry.dimension; ++axis)
    longest = std::max(longest, geometry.upper[axis] - geometry.lower[axis]);
  return std::min(std::log1p(time_ / cell_time_) / std::log1p(longest * longest / cell_time_), 0.99);
}

double WalledHeat::unevenness() {
  double largest = 0;
  check(VecNorm(excess_.get(), NORM_INFINITY, &largest));
  return largest;
}

/// With u the excess, s = 1 / (gamma duration) and c = (1 - gamma) / gamma, the stages are
/// (s - laplacian) w = u and (s - laplacian) potential = u + c s w.
void WalledHeat::advance(double duration) {
  constexpr double gamma = 1 - std::numbers::sqrt2 / 2;
  const double shift = cell_time_ / (gamma * duration);
  multigrid_.set_shift(shift);
  // The first stage reaches q only as s w, in which a rough residual is damped.
  solve(shift, excess_.get(), tolerance_ * std::clamp(1 / shift, 1.0, 100.0));
  check(VecWAXPY(right_side_.get(), (1 - gamma) / gamma * shift, potential_.get(), excess_.get()));
  solve(shift, right_side_.get(), tolerance_);
  add_laplacian_of_potential(shift);
  time_ += duration;
}

void WalledHeat::settle() {
  constexpr double shift = 1e-12;  // without it each piece's constant would be free
  multigrid_.set_shift(shift);
  solve(shift, excess_.get(), tolerance_);
  add_laplacian_of_potential(shift);
  time_ += cell_time_ / shift;
}

void WalledHeat::serialize(Archive& archive) {
  archive.scalars("diffusion", time_, report_.iterations);
  archive.text("diffusion_failure", report_.shortfall);
  serialize_vector(archive, "excess", grid_, excess_.get());
  recent_.serialize(archive, grid_, excess_.get());
}

/// Leaves the solution in potential_, and (shift - laplacian) of it in scratch_.
void WalledHeat::solve(double shift, Vec right_side, double tolerance) {
  recent_.guess(shift, right_side, potential_.get());
  const SolveReport solved = multigrid_.solve(right_side, potential_.get(), tolerance);
  report_.iterations += solved.iterations;
  report_.include(solved, fmt::format("the diffusion at t = {:.3g}", time_));
  multigrid_.apply(potential_.get(), scratch_.get());
  if (solved.iterations > 0) recent_.remember(shift, potential_.get(), scratch_.get());
}

void WalledHeat::add_laplacian_of_potential(double shift) {
  check(VecAXPBYPCZ(excess_.get(), shift, -1, 1, potential_.get(), scratch_.get()));
}

/// Each cell gets value(its entry of `source`, the mean of its piece).
template <class Value>
void WalledHeat::write(Vec source, Block<double>& target, const Value& value) const {
  const Reading entries(source);
  for (const CellRun& run : grid_.runs()) {
    double* row = target.at(run.i.begin, run.j, run.k);
    const int* piece = &multigrid_.pieces().of_node[run.first_site];
    for (int i = 0; i < run.i.size(); ++i)
      row[i] = value(entries.data()[run.first_site + i], means_[piece[i]]);
  }
}

void WalledHeat::write_mean(Block<double>& target) const {
  write(excess_.get(), target, [](double /*excess*/, double mean) { return mean; });
}

void WalledHeat::write_density(Block<double>& target) const {
  write(excess_.get(), target, [](double excess, double mean) { return mean * (1 + excess); });
}

void WalledHeat::write_ratio(Block<double>& target) const {
  // The solver's error must not leave a cell empty.
  write(excess_.get(), target,
        [least = least_ratio_](double excess, double /*mean*/) { return std::max(1 + excess, least); });
}

void WalledHeat::write_potential(Block<double>& target) const {
  write(potential_.get(), target, [](double potential, double /*mean*/) { return potential; });
}

}  // namespace equipart
