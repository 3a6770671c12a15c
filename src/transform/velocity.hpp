#pragma once

#include "equipart/diffusion/heat.hpp"

namespace equipart {

/// The velocity v = -grad q / q on a box of cell corners small enough to stay in the cache.
/// Each component is in cells of its axis for each unit of time.
template <int D>
class VelocityWindow {
 public:
  /// Corner i reads the cells from i - stencil to i + stencil - 1.
  static constexpr int stencil = 2;

  /// Fourth order, but second order at a front so steep that fourth would lose positivity.
  void compute(const HeatField& density, const Box& corners);

  bool covers(const Box& corners) const { return valid_.contains(corners); }
  const std::array<Block<float>, D>& components() const { return components_; }

  /// The largest |dv_a/dx_a| on the edges that leave these corners upwards.
  float strain_rate(const Box& corners) const;

 private:
  std::array<Block<float>, D> components_;
  Box valid_;  // the components' rows are longer, up to whole packs
  Block<float> lines_;
};

}  // namespace equipart
