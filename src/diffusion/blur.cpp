#include "diffusion/blur.hpp"

#include <cmath>

#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// sum + weight * values. Left to the compiler, some loops would fuse it and others not, and a cell's last
/// bit would depend on where its rank's part ends.
inline simd::Floats plus_product(simd::Floats sum, float weight, simd::Floats values) {
#if defined(__FMA__) || defined(FP_FAST_FMAF)
  return simd::pack_of<simd::Floats>([&](int lane) { return std::fma(weight, values[lane], sum[lane]); });
#else
  return sum + weight * values;
#endif
}

/// target[i] = sum over m of kernel[|m|] source[i + m stride], in whole packs.
inline void convolve(const float* source, std::ptrdiff_t stride, const Kernel& kernel, int count,
                     float* target) {
  constexpr int width = simd::lanes<float>;
  const float* weights = kernel.data();
  const int reach = radius(kernel);
  const auto packs_at = [&]<int packs>(int i, std::integral_constant<int, packs>) {
    std::array<simd::Floats, packs> sums;
    const float* below = source + i;
    const float* above = below;
    simd::unrolled<packs>([&](int p) { sums[p] = weights[0] * simd::load(below + p * width); });
    for (int m = 1; m <= reach; ++m) {
      below -= stride;
      above += stride;
      simd::unrolled<packs>([&](int p) {
        sums[p] =
            plus_product(sums[p], weights[m], simd::load(below + p * width) + simd::load(above + p * width));
      });
    }
    simd::unrolled<packs>([&](int p) { simd::store(target + i + p * width, sums[p]); });
  };
  int i = 0;
  for (; i + 6 * width <= count; i += 6 * width) packs_at(i, std::integral_constant<int, 6>{});
  for (; i < count; i += width) packs_at(i, std::integral_constant<int, 1>{});
}

/// Fills `weights` with a normalised Gaussian, and returns the variance that they have.
double sample_gaussian(double variance, std::vector<double>& weights) {
  double total = -1, second_moment = 0;
  for (int m = 0; m < std::ssize(weights); ++m) {
    weights[m] = std::exp(-0.5 * m * m / variance);
    total += 2 * weights[m];
    second_moment += 2 * weights[m] * m * m;
  }
  for (double& weight : weights) weight /= total;
  return second_moment / total;
}

}  // namespace

Kernel heat_kernel(double variance) {
  std::vector<double> weights;
  if (variance == 0) {
    weights = {1};
  } else if (variance <= 1.0 / 3) {
    weights = {1 - variance, variance / 2};
  } else if (variance < 0.7) {
    const double outer = (3 * variance - 1) * variance / 24;  // matches the fourth moment too
    const double inner = variance / 2 - 4 * outer;
    weights = {1 - 2 * inner - 2 * outer, inner, outer};
  } else {
    weights.resize(static_cast<std::size_t>(std::ceil(4.5 * std::sqrt(variance))) + 1);
    // Cutting the tails off loses variance, so the Gaussian is widened once to make it up.
    sample_gaussian(variance * variance / sample_gaussian(variance, weights), weights);
  }
  return {weights.begin(), weights.end()};
}

void blur(const Block<float>& source, const std::array<Kernel, 3>& kernels, const Box& box,
          Block<float>& target) {
  const int reach = radius(kernels[0]);
  const bool across_z = radius(kernels[2]) > 0;
  // Strips narrow enough for the rows under the kernel to stay in the cache.
  const Triple strip = across_z ? Triple{512, 64, box[2].size()} : Triple{1536, box[1].size(), box[2].size()};
  Buffer<float> line(strip[0] + 2 * reach);
  Block<float> sheet;
  for_each_tile(box, strip, [&](const Box& tile) {
    const Range wide = tile[0].grown(reach, reach);
    const Range tall = tile[1].grown(radius(kernels[1]), radius(kernels[1]));
    for (int k = tile[2].begin; k < tile[2].end; ++k) {
      if (across_z) sheet.reshape({{wide, tall, Range{k, k + 1}}});
      simd::fused([&] {
        for (int j = tall.begin; across_z && j < tall.end; ++j) {
          convolve(source.at(wide.begin, j, k), source.stride(2), kernels[2], wide.size(),
                   sheet.at(wide.begin, j, k));
        }
        const Block<float>& rows = across_z ? sheet : source;
        for (int j = tile[1].begin; j < tile[1].end; ++j) {
          convolve(rows.at(wide.begin, j, k), rows.stride(1), kernels[1], wide.size(), line.data());
          convolve(line.data() + reach, 1, kernels[0], tile[0].size(), target.at(tile[0].begin, j, k));
        }
      });
    }
  });
}

}  // namespace equipart
