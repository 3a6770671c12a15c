#include "equipart/learning/samples.hpp"

namespace equipart {

Samples Samples::with_features(std::span<const int> chosen) const {
  Buffer<double> values(size_ * (chosen.size() + 1));
  double* next = values.data();
  for (int row = 0; row < size_; ++row) {
    for (const int feature : chosen) *next++ = (*this)[row][feature];
    *next++ = target(row);
  }
  return {comm_, static_cast<int>(chosen.size()), size_, std::move(values)};
}

}  // namespace equipart
