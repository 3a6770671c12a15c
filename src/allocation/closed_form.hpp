#pragma once

#include "allocation/power_law.hpp"

namespace equipart {

/// Each site's optimum under a power law: S = (p a / sum lambda_j c_j)^(1/n), clipped to the bounds.
///
/// The root is the dearest part, and the multipliers hardly change during a search. So the roots are kept,
/// and later passes rescale them by a short series, without reading p or writing anything.
class ClosedForm {
 public:
  ClosedForm(const PowerLaw& law, const Field& density);

  /// Collective.
  Spending respond(std::span<const double> multipliers);
  /// Collective. S at the multipliers of the last response.
  Field resource() &&;

 private:
  static constexpr int series_length = 9;
  static constexpr double series_reach = 0.015;  // so that the first term left out is below rounding

  template <class Terms>
  void take_roots(const Terms& terms, std::size_t first, int count, double* wanted) const;
  template <class Terms>
  void rescale(const Terms& terms, std::size_t first, int count, double* wanted) const;

  const PowerLaw& law_;
  const Field& density_;
  std::array<double, series_length> series_{1};  // of (1 + x)^(1/n)
  Field roots_;                                  // before clipping; S itself if there are no root multipliers
  std::vector<double> root_multipliers_, last_multipliers_;
};

}  // namespace equipart
