#include "learning/rows.hpp"

#include <algorithm>
#include <numeric>

#include "equipart/numerics/random.hpp"
#include "equipart/runtime/error.hpp"
#include "learning/row_groups.hpp"

namespace equipart::learning {

double dot(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t n = 0; n < a.size(); ++n) sum += a[n] * b[n];
  return sum;
}

Coefficients difference(Coefficients a, const Coefficients& b) {
  std::ranges::transform(a, b, a.begin(), std::minus());
  return a;
}

void add_multiple(std::vector<double>& sum, double factor, const std::vector<double>& vector) {
  for (std::size_t j = 0; j < vector.size(); ++j) sum[j] += factor * vector[j];
}

Rows all_rows(const Samples& samples) {
  Rows rows(samples.size());
  std::ranges::iota(rows, 0);
  return rows;
}

Rows thinned(const Samples& samples, const Rows& rows, double wanted) {
  const auto count = samples.comm().sum<std::int64_t>(std::ssize(rows));
  const double share = wanted / static_cast<double>(count);
  const Random lots(0, count);  // so that rows can be thinned again
  Rows kept;
  std::ranges::copy_if(rows, std::back_inserter(kept),
                       [&](int row) { return lots.from(samples.global_index(row)).uniform() < share; });
  return kept;
}

LinearModel Scaling::model(const Coefficients& coefficients) const {
  const auto but_last = [](const std::vector<double>& all) {
    return std::vector(all.begin(), all.end() - 1);
  };
  return {but_last(coefficients), coefficients.back(), but_last(means), but_last(deviations)};
}

std::vector<double> pivot_of(const Samples& samples) {
  const Comm& comm = samples.comm();
  std::vector<double> pivot(samples.width()), some(std::min(samples.size(), 15));
  for (int column = 0; column < samples.width() && !some.empty(); ++column) {
    for (std::size_t n = 0; n < some.size(); ++n) {
      const double value = samples[static_cast<int>(n * samples.size() / some.size())][column];
      some[n] = std::isfinite(value) ? value : 0;
    }
    std::ranges::sort(some);
    pivot[column] = some[some.size() / 2];
  }
  comm.broadcast(pivot, comm.max(some.empty() ? 0 : comm.rank()));
  return pivot;
}

Scaling scaling_of(const Samples& samples) {
  const int width = samples.width();
  const std::vector<double> pivot = pivot_of(samples), centre = padded(pivot);
  ColumnSums sums(width);
  for_each_group(samples, all_rows(samples), [&](const auto& group) {
    for (int j = 0; j < width; j += simd::lanes<double>) group.fetch(j), sums.add(group, j, centre.data());
  });
  samples.comm().reduce(std::span(sums.z), MPI_SUM);
  samples.comm().reduce(std::span(sums.zz), MPI_SUM);
  return scaling_from(samples.comm(), pivot, sums.z, sums.zz, static_cast<double>(samples.global_size()));
}

Scaling scaling_from(const Comm& comm, std::vector<double> pivot, std::span<const double> sums,
                     std::span<const double> squares, double count) {
  Scaling scaling{std::move(pivot)};
  for (std::size_t j = 0; j < scaling.means.size(); ++j) {
    if (!std::isfinite(squares[j])) {
      throw InputError("{} holds a value that is not finite, or too large to be squared",
                       j + 1 < scaling.means.size() ? fmt::format("feature {}", j + 1) : "the target");
    }
    const double shift = sums[j] / count;
    scaling.means[j] += shift;
    const double deviation = std::sqrt(std::max(squares[j] / count - shift * shift, 0.0));
    // Tables are often written with 15 significant digits.
    const bool is_constant = j + 1 < scaling.means.size() && deviation <= 1e-14 * std::abs(scaling.means[j]);
    scaling.deviations.push_back(is_constant ? 0 : deviation);
  }
  comm.broadcast(scaling.means);
  comm.broadcast(scaling.deviations);
  return scaling;
}

Scaling scaling_from(const Comm& comm, const std::vector<double>& pivot, const Square& gram) {
  const int one = gram.size() - 1;
  std::vector<double> squares(one);
  for (int j = 0; j < one; ++j) squares[j] = gram[j][j];
  return scaling_from(comm, pivot, {gram[one], squares.size()}, squares, gram[one][one]);
}

double intercept_shift(const Coefficients& coefficients, const Scaling& scaling,
                       const std::vector<double>& pivot) {
  double shift = pivot.back();
  for (int j = 0; j + 1 < std::ssize(pivot); ++j)
    shift += coefficients[j] * scaling.factor(j) * (scaling.means[j] - pivot[j]);
  return shift;
}

std::vector<double> scores_of(const Samples& samples, const LinearModel& model, std::span<const int> rows,
                              bool as_margins) {
  const int features = samples.features();
  const std::vector<double> slopes = padded(model.slopes()), means = padded(model.means);
  std::vector<double> scores(rows.size());
  for_each_group(samples, rows, [&](const auto& group) {
    const auto own = group.scores(features, means.data(), slopes.data(), model.intercept);
    group.each(
        [&](auto n) { scores[group.places[n]] = as_margins ? own[n] * group.values[n][features] : own[n]; });
  });
  return scores;
}

void add_rows(const Samples& samples, const Scaling& scaling, std::span<const int> rows,
              std::span<const double> amounts, std::span<double> sum, bool as_margins) {
  const int features = samples.features();
  Rows read(rows.size() + 1);
  std::vector<double> nonzero(read.size());
  std::size_t count = 0;
  for (std::size_t n = 0; n < rows.size(); ++n) {
    read[count] = rows[n];
    nonzero[count] = amounts[n];
    count += amounts[n] != 0 ? 1 : 0;
  }
  const std::vector<double> means = padded(scaling.means);
  std::vector<double> centred(means.size());
  double total = 0;
  for_each_group(samples, std::span(read).first(count), [&](const auto& group) {
    std::array<double, 4> own{};
    group.each([&](auto n) {
      total += own[n] = nonzero[group.places[n]] * (as_margins ? group.values[n][features] : 1);
    });
    for (int j = 0; j < features; j += simd::lanes<double>)
      group.fetch(j), add_multiples(group, own, j, means.data(), centred.data());
  });
  for (int j = 0; j < features; ++j) sum[j] += centred[j] * scaling.factor(j);
  sum[features] += total;
}

}  // namespace equipart::learning
