#pragma once

#include "equipart/space/field.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// Collective. The integral of f(a pack of each field).
template <class Function, class... Fields>
double integral_of(const Function& f, const Field& field, const Fields&... others) {
  long double sum = 0;
  simd::fused([&] {
    for_each_batch(field.size(), [&](std::size_t first, int count) {
      const double* weights = field.measure().weights(first);
      sum += simd::sum(count, [&](int i) {
        return simd::load(weights + i) *
               f(simd::load(field.data() + first + i), simd::load(others.data() + first + i)...);
      });
    });
  });
  return field.measure().comm().sum(static_cast<double>(sum));
}

/// Collective. Its root mean square.
template <class Function, class... Fields>
double root_mean_square(const Function& f, const Field& field, const Fields&... others) {
  const auto square = [&](auto... packs) {
    const simd::Doubles value = f(packs...);
    return value * value;
  };
  return std::sqrt(integral_of(square, field, others...) / field.measure().total());
}

inline double root_mean_square(const Field& field) {
  return root_mean_square([](simd::Doubles value) { return value; }, field);
}

}  // namespace equipart
