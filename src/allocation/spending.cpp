#include "allocation/spending.hpp"

#include <cmath>

#include "numerics/simd.hpp"

namespace equipart {

void mirror_lower_triangle(std::span<double> matrix, std::size_t size) {
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < row; ++column)
      matrix[column * size + row] = matrix[row * size + column];
  }
}

SpendingSum::SpendingSum(std::size_t constraints)
    : constraints_(static_cast<int>(constraints)),
      sums_(constraints * (constraints + 2) + 1),
      integrands_(constraints),
      slopes_(constraints) {}

void SpendingSum::add(const TermProgram& program, const double* weights, const double* give, int count) {
  for (int j = 0; j < constraints_; ++j) {
    integrands_[j] = program.integrand(j);
    slopes_[j] = program.integrand_slope(j);
  }
  add(integrands_, slopes_, weights, give, count);
}

void SpendingSum::add(std::span<const double* const> integrands, std::span<const double* const> slopes,
                      const double* weights, const double* give, int count) {
  using simd::load;
  const int m = constraints_;
  simd::fused([&] {
    for (int j = 0; j < m; ++j) {
      const double* f = integrands[j];
      const double* slope = slopes[j];
      // Each sweep also takes the product with the constraint before, which covers all of them up to two.
      const double* before = slopes[std::max(j - 1, 0)];
      simd::Doubles spent{}, size{}, diagonal{}, beside{};
      const auto pull = [=](int i, const double* other) {
        const auto yield = load(weights + i) * load(give + i);
        return yield != 0 ? yield * load(slope + i) * load(other + i)
                          : yield;  // f' may be infinite on a bound
      };
      simd::for_each_pack<double>(count, [&](int i, auto keep) {
        const auto amount = keep(load(weights + i) * load(f + i));
        spent += amount;
        size += simd::abs(amount);
        diagonal += keep(pull(i, slope));
        beside += keep(pull(i, before));
      });
      add_spent(j, simd::total(spent), simd::total(size));
      add_response(j, j, simd::total(diagonal));
      if (j > 0) add_response(j, j - 1, simd::total(beside));
      for (int k = 0; k < j - 1; ++k)
        add_response(j, k, simd::sum(count, [&, other = slopes[k]](int i) { return pull(i, other); }));
    }
  });
}

Spending SpendingSum::total(const Comm& comm) const {
  std::vector<double> sums(sums_.begin(), sums_.end());
  comm.reduce(std::span(sums), MPI_SUM);
  const std::ptrdiff_t m = constraints_;
  Spending total{
      .bounded = sums.back() == 0 && std::ranges::all_of(sums, [](double sum) { return std::isfinite(sum); }),
      .spent = {sums.begin(), sums.begin() + m},
      .size = {sums.begin() + m, sums.begin() + 2 * m},
      .response = {sums.begin() + 2 * m, sums.end() - 1}};
  mirror_lower_triangle(total.response, m);
  return total;
}

}  // namespace equipart
