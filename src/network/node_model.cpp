#include <algorithm>
#include <numeric>

#include "equipart/runtime/buffer.hpp"
#include "equipart/runtime/error.hpp"
#include "network/budgets.hpp"
#include "network/sparse.hpp"
#include "numerics/vector_math.hpp"
#include "runtime/share.hpp"

// With u = log S, the optimum has (gamma_i + 1) u_i = log(gamma_i sum_j p_e exp(-gamma_j u_j)) - log lambda.
// Solving that for all u_i at once, with the lambda that meets the budget, is a contraction whose rate is at
// most the largest sqrt(r_i r_j) on an edge, with r = gamma / (gamma + 1), whatever the graph's size.
// Chebyshev's recurrence speeds it up.

namespace equipart {
namespace {

constexpr double tolerance = 1e-11;
constexpr int most_sweeps = 100000;
constexpr double least_log = -700;  // stands for log 0

SparseMap::Rows adjacency(const NodeModel& model, const Share& share) {
  SparseMap::Rows rows;
  for (auto node = static_cast<int>(share.first); node < share.first + share.size; ++node, rows.end_row()) {
    for (const auto [other, edge] : model.graph.links(node)) rows.add(other, model.p[edge]);
  }
  return rows;
}

double contraction_of(const NodeModel& model) {
  double square = 0;
  for (const auto [a, b] : model.graph.edges())
    square =
        std::max(square, model.gamma[a] * model.gamma[b] / ((model.gamma[a] + 1) * (model.gamma[b] + 1)));
  return std::sqrt(square);
}

/// This rank's nodes. Its methods are collective.
class NodeSweeps {
 public:
  NodeSweeps(const Comm& comm, const NodeModel& model, double budget, const Limits& limits)
      : comm_(comm),
        share_(comm, model.graph.node_count()),
        size_(share_.size),
        gamma_(model.gamma.data() + share_.first),
        budget_(budget),
        neighbours_(comm, adjacency(model, share_), size_) {
    double usable = 0;
    for (std::int64_t i = 0; i < size_; ++i) {
      const auto node = static_cast<int>(share_.first + i);
      const bool is_exposed =
          std::ranges::any_of(model.graph.links(node), [&](auto link) { return model.p[link.edge] > 0; });
      const double lower = limits.lower_at(node),
                   upper = is_exposed && gamma_[i] > 0 ? limits.upper_at(node) : lower;
      low_[i] = std::max(std::log(lower), least_log);
      high_[i] = std::max(std::log(upper), least_log);
      usable += upper;
    }
    if (usable = comm.sum(usable); usable < budget * (1 - 1e-12))
      throw InputError("the budget is {}, but only {} of it can lower the cost", budget, usable);
  }

  std::vector<double> even_start() const {
    std::vector<double> u(size_);
    for (std::int64_t i = 0; i < size_; ++i)
      u[i] = std::clamp(std::log(budget_ / static_cast<double>(share_.all)), low_[i], high_[i]);
    return u;
  }

  /// The best u of each node, if its neighbours stayed at `u`. It misses the budget by less than the share
  /// returned.
  double respond(const std::vector<double>& u, std::vector<double>& best) {
    const double shift = expose(u);
#pragma omp simd
    for (std::int64_t i = 0; i < size_; ++i)
      pull_[i] = std::log(std::max(gamma_[i] * pull_[i], 1e-300)) + shift;
    return meet_budget(best);
  }

  Spread spread(const std::vector<double>& u, const Limits& limits) {
    const double shift = expose(u);
    double cost = 0;
    std::vector<double> resource(size_);
    for (std::int64_t i = 0; i < size_; ++i) {
      cost += weakness_[i] * pull_[i] / 2;
      resource[i] = u[i] == low_[i] ? limits.lower_at(share_.first + i)
                                    : std::min(std::exp(u[i]), limits.upper_at(share_.first + i));
    }
    return {everywhere(comm_, resource), std::exp(std::log(comm_.sum(cost)) + 2 * shift),
            std::exp(log_multiplier_)};
  }

 private:
  /// Sets the weakness S^-gamma, and the pull, its sum over the neighbours. Both are short by e^shift, which
  /// is returned.
  double expose(const std::vector<double>& u) {
    double shift = -INFINITY;
#pragma omp simd reduction(max : shift)
    for (std::int64_t i = 0; i < size_; ++i)
      shift = std::max(shift, high_[i] > least_log ? -gamma_[i] * u[i] : shift);
    shift = comm_.max(shift);
#pragma omp simd
    for (std::int64_t i = 0; i < size_; ++i)
      weakness_[i] = std::exp(std::max(std::min(-gamma_[i] * u[i] - shift, 300.0), least_log));
    neighbours_.apply(weakness_.data(), pull_.data());
    return shift;
  }

  /// Newton's method on log lambda, inside a bracket. A short step is not checked, as the next sweep does
  /// that.
  double meet_budget(std::vector<double>& u) {
    const auto settle = [&](std::int64_t i, double level) {
      const double wanted = (pull_[i] - level) / (gamma_[i] + 1), low = low_[i], high = high_[i];
      u[i] = std::min({std::max(wanted, low), high, 600.0});
      return u[i] == wanted;
    };
    double below = -INFINITY, above = INFINITY, excess = INFINITY;
    for (int step = 0; step < 200; ++step) {
      double spent = 0, slope = 0;
      const double level = log_multiplier_;
#pragma omp simd reduction(+ : spent, slope)
      for (std::int64_t i = 0; i < size_; ++i) {
        const double give = settle(i, level) ? 1 : 0, resource = std::exp(u[i]);
        spent += resource;
        slope += give * resource / (gamma_[i] + 1);
      }
      std::array sums{spent, slope};
      comm_.reduce(std::span<double>(sums), MPI_SUM);
      excess = std::log(sums[0] / budget_);
      if (std::abs(excess) < 0.1 * tolerance) break;
      (excess > 0 ? below : above) = level;
      const double stride = std::exp2(step + 4),
                   newton = level + std::clamp(excess * sums[0] / sums[1], -stride, stride);
      const bool is_inside = below < newton && newton < above;
      const double next = log_multiplier_ = is_inside ? newton : std::midpoint(below, above);
      if (next != level && !(is_inside && std::abs(next - level) < 0.01)) continue;
#pragma omp simd
      for (std::int64_t i = 0; i < size_; ++i) settle(i, next);
      break;
    }
    return std::abs(excess);
  }

  Comm comm_;
  Share share_;
  std::int64_t size_;
  const double* gamma_;
  double budget_, log_multiplier_ = 0;
  SparseMap neighbours_;
  Buffer<double> low_{own()}, high_{own()}, weakness_{own()}, pull_{own()};

  std::size_t own() const { return size_; }
};

}  // namespace

Spread allocate_nodes(const Comm& comm, const NodeModel& model, double budget, const Limits& limits,
                      const Progress& progress) {
  require_model(model);
  require_budget(budget, limits, model.graph.node_count(), "node");
  NodeSweeps sweeps(comm, model, budget, limits);
  const double rate = contraction_of(model);
  std::vector<double> u = sweeps.even_start(), before = u, best = u;
  SolveReport report;
  double weight = 1, change_at_restart = INFINITY;
  for (int since_restart = 0;; ++since_restart) {
    double change = sweeps.respond(u, best);
#pragma omp simd reduction(max : change)
    for (std::size_t i = 0; i < u.size(); ++i) change = std::max(change, std::abs(best[i] - u[i]));
    change = comm.max(change);
    if (change < tolerance) break;
    if (++report.iterations == most_sweeps) {
      report.shortfall =
          fmt::format("the resource still changes by {:.1e} of itself after {} sweeps", change, most_sweeps);
      break;
    }
    progress(std::clamp(std::log(change) / std::log(tolerance), 0.0, 1.0));
    if (change > change_at_restart) since_restart = 0;
    if (since_restart == 0) change_at_restart = change;
    weight = since_restart == 0 ? 1 : 1 / (1 - rate * rate * (since_restart == 1 ? 2 : weight) / 4);
    for (std::size_t i = 0; i < u.size(); ++i) before[i] += weight * (best[i] - before[i]);
    std::swap(u, before);
  }
  Spread found = sweeps.spread(best, limits);
  found.report = report;
  return found;
}

}  // namespace equipart
