#include "transform/velocity.hpp"

#include "numerics/simd.hpp"

namespace equipart {
namespace {

using simd::Floats;

/// From cell averages cell(-2) ... cell(1) to the edge between cell(-1) and cell(0), without the common
/// factor 1/12 (fourth order) or 1/2 (second order), which cancels in grad q / q.
template <int order, class Cell>
inline Floats edge_value(const Cell& cell) {
  if constexpr (order == 2) return cell(-1) + cell(0);
  return 7 * (cell(-1) + cell(0)) - (cell(-2) + cell(1));
}

template <int order, class Cell>
inline Floats edge_slope(const Cell& cell) {
  if constexpr (order == 2) return 2 * (cell(0) - cell(-1));
  return 15 * (cell(0) - cell(-1)) - (cell(1) - cell(-2));
}

/// The density carried to the corners along every axis but x: [0] is its value, and [a] its slope along a.
template <int order, int axis, int D>
inline std::array<Floats, D> across_rows(const float* cell, const std::array<std::ptrdiff_t, D>& strides) {
  std::array<Floats, D> result{};
  if constexpr (axis == 0) {
    result[0] = simd::load(cell);
  } else {
    std::array<std::array<Floats, D>, 4> layers;
    simd::unrolled<4>(
        [&](int m) { layers[m] = across_rows<order, axis - 1, D>(cell + (m - 2) * strides[axis], strides); });
    simd::unrolled<axis>(
        [&](int a) { result[a] = edge_value<order>([&](int m) { return layers[m + 2][a]; }); });
    result[axis] = edge_slope<order>([&](int m) { return layers[m + 2][0]; });
  }
  return result;
}

template <int D>
struct AtCorners {
  Floats value;
  std::array<Floats, D> slope;
};

/// Finishes along x. line(a, m) is part a of across_rows, m cells to the right.
template <int order, int D, class Line>
inline AtCorners<D> along_row(const Line& line) {
  AtCorners<D> result;
  const auto value = [&](int m) { return line(0, m); };
  result.value = edge_value<order>(value);
  result.slope[0] = edge_slope<order>(value);
  simd::unrolled<D - 1>(
      [&](int a) { result.slope[a + 1] = edge_value<order>([&](int m) { return line(a + 1, m); }); });
  return result;
}

}  // namespace

template <int D>
void VelocityWindow<D>::compute(const HeatField& density, const Box& corners) {
  constexpr int width = simd::lanes<float>;
  // The fourth-order value must be 0.6 of the second-order one; the rest undoes their scalings.
  constexpr float trusted_share = D == 2 ? 0.6F * 36 : 0.6F * 216;
  const int count = (corners[0].size() + width - 1) / width * width;
  const Box padded = corners.with(0, {corners[0].begin, corners[0].begin + count});
  for (Block<float>& component : components_) component.reshape(padded);
  valid_ = corners;
  lines_.reshape(Box::of({count + width, D + 1, 1}));

  simd::fused([&] {
    const Block<float>& q = density.values();
    std::array<std::ptrdiff_t, D> strides;
    std::array<float, D> scale;
    std::array<float*, D + 1> lines;
    std::array<float*, D> targets;
    for (int a = 0; a <= D; ++a) lines[a] = lines_.at(0, a);
    for (int a = 0; a < D; ++a) {
      strides[a] = q.stride(a);
      scale[a] = static_cast<float>(-1 / (density.spacing()[a] * density.spacing()[a]));
      targets[a] = components_[a].data();
    }
    for_each_row(corners, [&](int j, int k) {
      const float* row = q.at(corners[0].begin, j, k);
      for (int i = 0; i <= count; i += width) {
        const auto fourth = across_rows<4, D - 1, D>(row + i - stencil, strides);
        const auto second = across_rows<2, D - 1, D>(row + i - stencil, strides);
        simd::unrolled<D>([&](int a) { simd::store(lines[a] + i, fourth[a]); });
        simd::store(lines[D] + i, second[0]);
      }
      for (int i = 0; i < count; i += width) {
        const auto line = [&](int a, int m) { return simd::load(lines[a] + i + stencil + m); };
        AtCorners<D> at = along_row<4, D>(line);
        const auto steep = at.value < trusted_share * (line(D, -1) + line(D, 0));
        if (simd::any(steep)) {
          const AtCorners<D> safe = along_row<2, D>(
              [&](int a, int m) { return across_rows<2, D - 1, D>(row + i + m, strides)[a]; });
          at.value = steep ? safe.value : at.value;
          simd::unrolled<D>([&](int a) { at.slope[a] = steep ? safe.slope[a] : at.slope[a]; });
        }
        const Floats inverse = 1 / at.value;
        simd::unrolled<D>([&](int a) { simd::store(targets[a] + i, scale[a] * at.slope[a] * inverse); });
      }
      for (float*& target : targets) target += count;
    });
  });
}

template <int D>
float VelocityWindow<D>::strain_rate(const Box& corners) const {
  return simd::fused([&] {
    std::array<Floats, D> largest{};
    for_each_row(corners, [&](int j, int k) {
      std::array<const float*, D> rows;
      simd::unrolled<D>([&](int a) { rows[a] = components_[a].at(corners[0].begin, j, k); });
      simd::for_each_pack<float>(corners[0].size(), [&](int i, auto keep) {
        simd::unrolled<D>([&](int a) {
          const Floats stretch = simd::load(rows[a] + i + components_[a].stride(a)) - simd::load(rows[a] + i);
          largest[a] = simd::max(largest[a], keep(simd::abs(stretch)));
        });
      });
    });
    return simd::largest(simd::max(largest[0], simd::max(largest[1], largest[D - 1])));
  });
}

template class VelocityWindow<2>;
template class VelocityWindow<3>;

}  // namespace equipart
