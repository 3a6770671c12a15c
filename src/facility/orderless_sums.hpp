#pragma once

#include <array>
#include <cmath>

#include "equipart/runtime/comm.hpp"

namespace equipart::facility {

/// Sums for each facility that do not depend on the order of their terms. Each term is split into a multiple
/// of a quantum, which adds exactly, and a remainder, whose rounding is far below that of the total.
template <std::size_t count>
class OrderlessSums {
 public:
  using Terms = std::array<double, count>;

  /// `bounds` are over the sums of the terms' magnitudes.
  OrderlessSums(std::size_t facilities, const Terms& bounds) : parts_(2 * count * facilities) {
    for (std::size_t n = 0; n < count; ++n) shifts_[n] = std::ldexp(3, std::ilogb(bounds[n]) + 1);
  }

  void add(std::size_t facility, const Terms& terms) {
    double* parts = &parts_[2 * count * facility];
#pragma omp simd
    for (std::size_t n = 0; n < count; ++n) {
      const double coarse = (terms[n] + shifts_[n]) - shifts_[n];
      parts[n] += coarse;
      parts[count + n] += terms[n] - coarse;
    }
  }

  void reduce(const Comm& comm) { comm.reduce(std::span(parts_), MPI_SUM); }
  double operator()(std::size_t facility, std::size_t n) const {
    return parts_[2 * count * facility + n] + parts_[(2 * facility + 1) * count + n];
  }

 private:
  Terms shifts_;
  std::vector<double> parts_;
};

}  // namespace equipart::facility
