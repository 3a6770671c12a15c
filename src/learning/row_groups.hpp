#pragma once

#include "equipart/learning/samples.hpp"
#include "numerics/simd.hpp"

// A pass over the rows takes four at a time. They share the loads of the coefficients and of the sums, and
// they lie far apart, since memory delivers four streams faster than one.

namespace equipart::learning {

/// With zeros after the values, so that it can be read in whole packs.
inline std::vector<double> padded(std::vector<double> values) {
  values.resize(simd::padded(static_cast<int>(values.size())));
  return values;
}

template <int count>
struct RowGroup {
  std::array<std::size_t, count> places;  ///< in the list of rows
  std::array<const double*, count> values, following;

  template <class Visit>
  void each(const Visit& visit) const {
    simd::unrolled<count>(visit);
  }
  /// The pack of the nth row from column j on, less the centre.
  simd::Doubles centred(int n, int j, const double* centre) const {
    return simd::load(values[n] + j) - simd::load(centre + j);
  }
  /// Starts to bring this column of the next group into the cache.
  void fetch(int j) const {
    each([&](auto n) { __builtin_prefetch(following[n] + j); });
  }

  /// slopes'(row - centre) + offset, over the first columns.
  std::array<double, count> scores(int columns, const double* centre, const double* slopes,
                                   double offset) const {
    std::array<simd::Doubles, count> sums{};
    simd::for_each_pack<double>(columns, [&](int j, auto keep) {
      fetch(j);
      each([&](auto n) { sums[n] += keep(centred(n, j, centre)) * simd::load(slopes + j); });
    });
    std::array<double, count> totals;
    each([&](auto n) { totals[n] = simd::total(sums[n]) + offset; });
    return totals;
  }
};

/// Calls visit(group), for groups of four and of one that hold each of the rows once.
template <class Visit>
void for_each_group(const Samples& samples, std::span<const int> rows, const Visit& visit) {
  const std::size_t quarter = rows.size() / 4, ahead = 1 + 64 / samples.width();
  const auto visit_from = [&](auto group, std::size_t first) {
    group.each([&](auto n) {
      group.places[n] = first + n * quarter;
      group.values[n] = samples[rows[group.places[n]]];
      group.following[n] = samples[rows[std::min(group.places[n] + ahead, rows.size() - 1)]];
    });
    visit(group);
  };
  simd::fused([&] {
    for (std::size_t first = 0; first < quarter; ++first) visit_from(RowGroup<4>{}, first);
    for (std::size_t first = 4 * quarter; first < rows.size(); ++first) visit_from(RowGroup<1>{}, first);
  });
}

/// The sums of z = row - pivot, and of its square, in each column.
struct ColumnSums {
  explicit ColumnSums(int width) : z(simd::padded(width)), zz(z) {}

  template <class Group>
  void add(const Group& group, int j, const double* pivot) {
    simd::Doubles sum = simd::load(&z[j]), square = simd::load(&zz[j]);
    group.each([&](auto n) {
      const simd::Doubles centred = group.centred(n, j, pivot);
      sum += centred;
      square += centred * centred;
    });
    simd::store(&z[j], sum);
    simd::store(&zz[j], square);
  }

  std::vector<double> z, zz;
};

/// Adds amount (row - centre) for each row, in the pack from column j on.
template <class Group, class Amounts>
void add_multiples(const Group& group, const Amounts& amounts, int j, const double* centre, double* sums) {
  simd::Doubles sum = simd::load(sums + j);
  group.each([&](auto n) { sum += amounts[n] * group.centred(n, j, centre); });
  simd::store(sums + j, sum);
}

}  // namespace equipart::learning
