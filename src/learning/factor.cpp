#include "learning/factor.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/simd.hpp"

namespace equipart::learning {

void Factor::solve_lower(std::vector<double>& values) const {
  values.resize(simd::padded(static_cast<int>(members_.size()) + 1));
  for (int i = 0; i < std::ssize(members_); ++i)
    values[i] = (values[i] - simd::dot(lower_[i].data(), values.data(), i)) / lower_[i][i];
}

double Factor::append(const Square& matrix, double ridge, int index) {
  const int last = static_cast<int>(members_.size());
  std::vector<double> row(last);
  std::ranges::transform(members_, row.begin(), [&](int member) { return matrix[index][member]; });
  solve_lower(row);
  const double diagonal = matrix[index][index] + ridge,
               left = std::max(diagonal - simd::dot(row.data(), row.data(), last), 0.0);
  row[last] = std::sqrt(left + damping * diagonal);
  members_.push_back(index);
  lower_.push_back(std::move(row));
  return left / diagonal;
}

/// Each later row is left with an entry past its diagonal, which a rotation of two columns clears.
void Factor::remove(std::size_t place) {
  members_.erase(members_.begin() + static_cast<long>(place));
  lower_.erase(lower_.begin() + static_cast<long>(place));
  for (std::size_t j = place; j < lower_.size(); ++j) {
    const double length = std::sqrt(lower_[j][j] * lower_[j][j] + lower_[j][j + 1] * lower_[j][j + 1]),
                 cosine = lower_[j][j] / length, sine = lower_[j][j + 1] / length;
    for (std::size_t i = j; i < lower_.size(); ++i) {
      const double a = lower_[i][j], b = lower_[i][j + 1];
      lower_[i][j] = cosine * a + sine * b;
      lower_[i][j + 1] = cosine * b - sine * a;
    }
  }
}

std::vector<double> Factor::solve(std::vector<double> right_side) const {
  std::vector<double>& x = right_side;
  solve_lower(x);
  x.resize(members_.size());
  for (int i = static_cast<int>(x.size()) - 1; i >= 0; --i) {
    const double solved = x[i] /= lower_[i][i];
    for (int j = 0; j < i; ++j) x[j] -= solved * lower_[i][j];
  }
  return right_side;
}

}  // namespace equipart::learning
