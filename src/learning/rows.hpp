#pragma once

#include <tuple>
#include <vector>

#include "equipart/learning/fit.hpp"
#include "learning/square.hpp"

// Passes over some of this rank's rows. Each centres the rows as it goes, so the samples are never copied.

namespace equipart::learning {

using Rows = std::vector<int>;
/// The weights of the standardised features, and then the intercept.
using Coefficients = std::vector<double>;

double dot(std::span<const double> a, std::span<const double> b);
Coefficients difference(Coefficients a, const Coefficients& b);

/// Adds to the first entries of `sum`.
void add_multiple(std::vector<double>& sum, double factor, const std::vector<double>& vector);

/// Collective. Gives every rank the values of rank 0. Ranks that run different instruction sets round
/// differently, so a value that each computes for itself must pass through this before it steers a collective
/// call.
template <class... Values>
void broadcast_scalars(const Comm& comm, Values&... values) {
  std::array all{values...};
  comm.broadcast(std::span<double>(all));
  std::tie(values...) = std::tuple_cat(all);
}

Rows all_rows(const Samples& samples);

/// Collective. About `wanted` of the rows of all ranks, drawn by their places in the whole table.
Rows thinned(const Samples& samples, const Rows& rows, double wanted);

/// What standardises each column, the target included.
struct Scaling {
  std::vector<double> means{}, deviations{};

  /// 0 for a constant column.
  double factor(int column) const { return deviations[column] > 0 ? 1 / deviations[column] : 0; }
  /// The part of the features, with these coefficients.
  LinearModel model(const Coefficients& coefficients) const;
};

/// Collective. A usual value of each column. Sums about it lose few digits, and are 0 for a constant column.
std::vector<double> pivot_of(const Samples& samples);

/// Collective. Takes one pass.
Scaling scaling_of(const Samples& samples);
/// Collective. From the sums of x - pivot and of its square. A feature that is constant to rounding gets the
/// deviation 0. Throws InputError if the sums are not finite.
Scaling scaling_from(const Comm& comm, std::vector<double> pivot, std::span<const double> sums,
                     std::span<const double> squares, double count);
/// The same from a Gram matrix about the pivot.
Scaling scaling_from(const Comm& comm, const std::vector<double>& pivot, const Square& gram);

/// What the intercept gains when features are counted from their means and the target from 0, not from the
/// pivot.
double intercept_shift(const Coefficients& coefficients, const Scaling& scaling,
                       const std::vector<double>& pivot);

/// The score of each row; times its target, if `as_margins`.
std::vector<double> scores_of(const Samples& samples, const LinearModel& model, std::span<const int> rows,
                              bool as_margins = false);

/// Adds amount * (standardised features, 1) of each row to `sum`; times its target, if `as_margins`. A row
/// whose amount is 0 is not read.
void add_rows(const Samples& samples, const Scaling& scaling, std::span<const int> rows,
              std::span<const double> amounts, std::span<double> sum, bool as_margins = true);

}  // namespace equipart::learning
