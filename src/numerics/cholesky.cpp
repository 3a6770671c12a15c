#include "numerics/cholesky.hpp"

#include <algorithm>
#include <cmath>

namespace equipart {

std::vector<double> solve_semidefinite(std::vector<double> matrix, std::vector<double> right_side) {
  constexpr double least_pivot = 1e-13;  // of the diagonal entry
  const int n = static_cast<int>(right_side.size());
  const auto a = [&](int row, int column) -> double& { return matrix[row * n + column]; };
  std::vector<double>& x = right_side;

  for (int i = 0; i < n; ++i) {
    const double diagonal = a(i, i);
    for (int j = 0; j <= i; ++j) {
      for (int k = 0; k < j; ++k) a(i, j) -= a(i, k) * a(j, k);
      a(i, j) = j < i ? a(i, j) / a(j, j) : std::sqrt(std::max(a(i, i), least_pivot * diagonal));
    }
    for (int k = 0; k < i; ++k) x[i] -= a(i, k) * x[k];
    x[i] /= a(i, i);
  }
  for (int i = n - 1; i >= 0; --i) {
    for (int k = i + 1; k < n; ++k) x[i] -= a(k, i) * x[k];
    x[i] /= a(i, i);
  }
  return right_side;
}

}  // namespace equipart
