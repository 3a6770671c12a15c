#pragma once

#include "allocation/site_terms.hpp"
#include "equipart/numerics/program.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// The nearest bound or kink below and above each S of a batch. Between them the formulas are smooth. A
/// kink's wall lies a rounding to the side of it.
class Walls {
 public:
  using Doubles = simd::Doubles;

  /// The kinks are `count_of_kinks` outputs of `program` from `first_kink`, which it runs.
  void find(Program& program, int first_kink, int count_of_kinks, const double* lower, const double* upper,
            const double* s, int count) {
    low_ = lower;
    high_ = upper;
    if (count_of_kinks > 0) program.run(count, first_kink, first_kink + count_of_kinks);
    for (int k = 0; k < count_of_kinks; ++k) {
      for (int i = 0; i < count; i += simd::lanes<double>) {
        const Doubles kink = simd::load(program.output(first_kink + k) + i), here = simd::load(s + i),
                      from = low(i), to = high(i);
        const auto above = (here > kink) | ((here == kink) & (kink < to));
        simd::store(&narrowed_low_[i], above ? simd::clamp(kink + kink_offset(kink), from, to) : from);
        simd::store(&narrowed_high_[i], here < kink || (here == kink && kink >= to)
                                            ? simd::clamp(kink - kink_offset(kink), from, to)
                                            : to);
      }
      low_ = narrowed_low_.data();
      high_ = narrowed_high_.data();
    }
  }

  Doubles low(int i) const { return simd::load(low_ + i); }
  Doubles high(int i) const { return simd::load(high_ + i); }
  Doubles within(int i, Doubles s) const { return simd::clamp(s, low(i), high(i)); }

  static auto is_kink(Doubles wall, Doubles bound) { return simd::abs(wall - bound) > 4 * kink_offset(wall); }
  /// The other side of a kink.
  template <class Mask>
  static Doubles across(Doubles wall, Mask downwards) {
    return wall + 3 * (downwards ? -kink_offset(wall) : kink_offset(wall));
  }

 private:
  const double *low_ = nullptr, *high_ = nullptr;
  Batch narrowed_low_{}, narrowed_high_{};
};

}  // namespace equipart
