#pragma once

#include <numeric>

#include "equipart/learning/path.hpp"
#include "equipart/numerics/random.hpp"
#include "support/support.hpp"

namespace equipart::test {

/// Rows of features and then the target, whole on every rank.
using Table = std::vector<std::vector<double>>;

/// Split unevenly. Of three ranks or more, the first has no rows.
inline Samples samples_of(const Table& table, const Comm& ranks = comm()) {
  const auto start = [&](int rank) {
    const int idle = ranks.size() > 2 ? 1 : 0, busy = ranks.size() - idle, place = std::max(rank - idle, 0);
    return static_cast<int>(table.size()) * place * place / (busy * busy);
  };
  const int first = start(ranks.rank()), size = start(ranks.rank() + 1) - first;
  const std::size_t width = table[0].size();
  Buffer<double> values(size * width);
  for (int row = 0; row < size; ++row) std::ranges::copy(table[first + row], &values[row * width]);
  return {ranks, static_cast<int>(width) - 1, size, std::move(values)};
}

/// Correlated features on different scales, and a noisy target that depends on every other one.
inline Table random_table(int rows, int features, FitLoss loss, int seed = 0) {
  Random random(seed);
  Table table(rows, std::vector<double>(features + 1));
  for (std::vector<double>& row : table) {
    const double common = random.normal();
    double y = 0.3 + random.normal();
    for (int j = 0; j < features; ++j) {
      const double x = 4 * random.uniform() - 2 + common;
      row[j] = 100 * j + (j + 1) * x;
      y += j % 2 == 0 ? x / (1 + j) : 0;
    }
    row.back() = loss == FitLoss::squared ? y : std::copysign(1, y);
  }
  return table;
}

inline double score_of(const LinearModel& model, const std::vector<double>& row) {
  double score = model.intercept;
  for (std::size_t j = 0; j < model.weights.size(); ++j)
    score += model.weights[j] == 0 ? 0 : model.weights[j] * (row[j] - model.means[j]) / model.deviations[j];
  return score;
}

/// Straight from the definition.
inline double cost_of(const LinearModel& model, const Table& table, const FitOptions& options) {
  double cost = 0;
  for (const std::vector<double>& row : table) {
    const double y = row.back(), f = score_of(model, row);
    cost += options.loss == FitLoss::squared
                ? (y - f) * (y - f) / 2
                : (options.loss == FitLoss::hinge ? std::max(0.0, 1 - y * f) : std::log1p(std::exp(-y * f)));
  }
  cost /= static_cast<double>(table.size());
  for (const double w : model.weights)
    cost += options.regulariser.l1 * std::abs(w) + options.regulariser.l2 * w * w / 2;
  return cost;
}

}  // namespace equipart::test
