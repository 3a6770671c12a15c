#include "learning/quadratic.hpp"

#include "learning/crossing.hpp"

// Coordinate descent finds which weights are 0 and the signs of the others. Newton steps on those others then
// reach the minimum however correlated the features are. A bound is met by a search for its multiplier.

namespace equipart::learning {
namespace {

constexpr int most_rounds = 2000, most_sweeps = 30;
constexpr double bound_tolerance = 1e-12;

/// The least multiplier, up to `ample`, at which norm(multiplier) is within the bound. That is its last call.
template <class Norm>
double multiplier_for(double bound, double ample, const Norm& norm) {
  const auto excess = [&](double multiplier) {
    const double reached = norm(multiplier);
    return std::isinf(bound) ? -1 : (reached - bound) / (reached + bound);
  };
  Probe outside{0, excess(0)};
  if (!(outside.value > 0)) return 0;
  Probe inside{ample, excess(ample)};
  // The multiplier may be many decades below, where interpolation would be slow to find it.
  for (int decades = 0; decades < 16; ++decades) {
    const Probe lower{inside.at / 10, excess(inside.at / 10)};
    (lower.value > 0 ? outside : inside) = lower;
    if (lower.value > 0) break;
  }
  const double found = outside.at > 0 ? find_crossing(excess, inside, outside, bound_tolerance) : inside.at;
  norm(found);
  return found;
}

}  // namespace

void broadcast_solution(const Comm& comm, Solution& solution) {
  if (comm.size() == 1) return;
  comm.broadcast(solution.coefficients);
  broadcast_scalars(comm, solution.multipliers[0], solution.multipliers[1]);
  solution.report.shortfall = comm.first_text(comm.is_root() ? solution.report.shortfall : "");
}

Square standardised(const Square& gram, const Scaling& scaling, double factor) {
  const int features = gram.size() - 2;
  std::vector<double> scales(features + 1, 1);
  for (int j = 0; j < features; ++j) scales[j] = scaling.factor(j);
  const auto source = [&](int j) { return j < features ? j : j + 1; };
  Square scaled(features + 1);
  for (int i = 0; i <= features; ++i) {
    for (int j = 0; j <= features; ++j)
      scaled[i][j] = gram[source(i)][source(j)] * scales[i] * scales[j] * factor;
  }
  return scaled;
}

Quadratic least_squares(const Square& gram, const Scaling& scaling) {
  const int one = gram.size() - 1, target = one - 1;
  const double count = gram[one][one];
  std::vector<double> gradient(one, -gram[one][target] / count);
  for (int j = 0; j < target; ++j) gradient[j] = -gram[j][target] * scaling.factor(j) / count;
  return {standardised(gram, scaling, 1 / count), gradient, Coefficients(one)};
}

Quadratic::Quadratic(const Square& hessian, std::vector<double> gradient, Coefficients origin)
    : size_(hessian.size() - 1),
      origin_(std::move(origin)),
      hessian_(size_),
      gradient_(std::move(gradient)),
      intercept_slopes_(size_),
      weights_(size_) {
  const double* coupling = hessian[size_];
  for (int i = 0; i < size_; ++i) {
    intercept_slopes_[i] = -coupling[i] / coupling[size_];
    gradient_[i] += intercept_slopes_[i] * gradient_[size_];
    for (int j = 0; j < size_; ++j) hessian_[i][j] = hessian[i][j] + intercept_slopes_[i] * coupling[j];
    // Rounding is all that is left of a feature that is constant on the rows in use.
    if (hessian_[i][i] < 1e-12 * hessian[i][i]) hessian_[i][i] = 0;
  }
  origin_[size_] -= gradient_[size_] / coupling[size_];
  gradient_.pop_back();
  update_slopes();
  steepest_ = l2_norm(slopes_);
  weights_.assign(origin_.begin(), origin_.end() - 1);
}

Solution Quadratic::minimise(const Regulariser& regulariser) {
  report_ = {};
  double l1_multiplier = 0;
  const double l2_multiplier =
      multiplier_for(regulariser.l2_bound, 2 * steepest_ / regulariser.l2_bound, [&](double multiplier) {
        l1_multiplier = meet_l1_bound(regulariser.l1, regulariser.l2 + multiplier, regulariser.l1_bound);
        return l2_norm(weights_);
      });
  Coefficients coefficients = weights_;
  coefficients.push_back(origin_[size_]);
  for (int j = 0; j < size_; ++j) coefficients[size_] += intercept_slopes_[j] * (weights_[j] - origin_[j]);
  return {coefficients, {l1_multiplier, l2_multiplier}, report_};
}

double Quadratic::meet_l1_bound(double l1, double l2, double bound) {
  return multiplier_for(bound, 2 * steepest_, [&](double multiplier) {
    minimise_penalised(l1 + multiplier, l2);
    return l1_norm(weights_);
  });
}

void Quadratic::minimise_penalised(double l1, double l2) {
  if (std::exchange(factored_l2_, l2) != l2) factor_ = {};
  report_.shortfall.clear();
  for (int round = 0; round < most_rounds; ++round) {
    ++report_.iterations;
    double gain = 0, scale = 0;
    update_slopes();
    if (l1 > 0) sweep(l1, l2, gain);
    choose_members(l1, l2);
    step_members(l1, l2, gain);
    for (int j = 0; j < size_; ++j) scale += (hessian_[j][j] + l2) * weights_[j] * weights_[j];
    if (gain <= 1e-19 * (size_ + 10) * scale) return;
  }
  report_.shortfall =
      "the features are so nearly collinear that the weights did not settle; a small l2 helps";
}

/// Until no weight changes its sign.
void Quadratic::sweep(double l1, double l2, double& gain) {
  bool has_changed = true;
  for (int pass = 0; pass < most_sweeps && std::exchange(has_changed, false); ++pass) {
    for (int j = 0; j < size_; ++j) {
      const double curvature = hessian_[j][j], pull = curvature * weights_[j] - slopes_[j];
      const double best =
          curvature > 0 && std::abs(pull) > l1 ? (pull - std::copysign(l1, pull)) / (curvature + l2) : 0;
      const double change = best - weights_[j];
      has_changed |= change != 0 && best * weights_[j] <= 0;
      gain += (curvature + l2) * change * change;
      weights_[j] = best;
      add_to_slopes(j, change);
    }
  }
}

void Quadratic::choose_members(double l1, double l2) {
  std::vector<bool> is_wanted(size_);
  for (int j = 0; j < size_; ++j) is_wanted[j] = hessian_[j][j] > 0 && (l1 == 0 || weights_[j] != 0);
  for (std::size_t place = factor_.members().size(); place-- > 0;) {
    const int member = factor_.members()[place];
    if (!is_wanted[member]) factor_.remove(place);
    is_wanted[member] = false;
  }
  for (int j = 0; j < size_; ++j) {
    if (is_wanted[j]) factor_.append(hessian_, l2, j);
  }
}

/// A weight that reaches 0 on the way leaves, and the others go on from there.
void Quadratic::step_members(double l1, double l2, double& gain) {
  const std::vector<int>& members = factor_.members();
  std::vector<double> descent(members.size());
  std::ranges::transform(members, descent.begin(), [&](int j) {
    return -(slopes_[j] + l2 * weights_[j] + std::copysign(l1, weights_[j]));
  });
  while (!members.empty()) {
    const std::vector<double> step = factor_.solve(descent);
    double length = 1;
    std::size_t leaving = members.size();
    for (std::size_t n = 0; n < members.size() && l1 > 0; ++n) {
      const double weight = weights_[members[n]];
      if (weight * (weight + length * step[n]) <= 0)
        length = weight == 0 ? 0 : -weight / step[n], leaving = n;
    }
    for (std::size_t n = 0; n < members.size(); ++n) {
      weights_[members[n]] += length * step[n];
      gain += length * step[n] * descent[n];
      descent[n] *= 1 - length;
    }
    if (leaving == members.size()) return;
    weights_[members[leaving]] = 0;
    descent.erase(descent.begin() + static_cast<long>(leaving));
    factor_.remove(leaving);
  }
}

void Quadratic::update_slopes() {
  slopes_ = gradient_;
  for (int j = 0; j < size_; ++j) add_to_slopes(j, weights_[j] - origin_[j]);
}

void Quadratic::add_to_slopes(int feature, double change) {
  if (change == 0) return;
  const double* column = hessian_[feature];
  for (int j = 0; j < size_; ++j) slopes_[j] += change * column[j];
}

int Quadratic::constants() const {
  int count = 0;
  for (int j = 0; j < size_; ++j) count += hessian_[j][j] == 0 ? 1 : 0;
  return count;
}

std::vector<int> Quadratic::collinear() const {
  Factor factor;
  std::vector<int> found;
  for (int j = 0; j < size_; ++j) {
    if (hessian_[j][j] == 0 || factor.append(hessian_, 0, j) > 100 * Factor::damping) continue;
    found.push_back(j);
    factor.remove(factor.members().size() - 1);
  }
  return found;
}

}  // namespace equipart::learning
