#include "diffusion/restriction.hpp"

#include <cstdint>

#include "numerics/simd.hpp"

namespace equipart {
namespace {

using Stencil = Restriction::Stencil;

/// The share of fine cell `cell` that counts as lying below the point edge + fraction.
double share_below(int cell, int edge, double fraction) {
  if (cell < edge - 2) return 1;
  double share = 0;
  for (int node = cell - edge + 1; node <= 3; ++node) {
    double lagrange = 1;
    for (int other = -2; other <= 3; ++other)
      lagrange *= other == node ? 1 : (fraction - other) / (node - other);
    share += lagrange;
  }
  return share;
}

/// At a steep front the negative weights could empty a cell, so it keeps a share of the fine cell under it.
template <class Load>
inline auto apply(const Stencil& stencil, const Load& fine) {
  const auto centre = fine(stencil.centre);
  auto sum = centre;  // summing differences keeps a flat sea exactly flat
  for (int m = 0; m < stencil.count; ++m) sum += stencil.weights[m] * (fine(m) - centre);
  return simd::max(sum, 0.125F * centre);
}

std::vector<Stencil> stencils(const Restriction& axis, Range cells) {
  std::vector<Stencil> list;
  for (int i = cells.begin; i < cells.end; ++i) list.push_back(axis.stencil(i));
  return list;
}

}  // namespace

Stencil Restriction::stencil(int coarse_cell) const {
  if (fine_ == coarse_) return {coarse_cell, 1, {1}, 0};
  if (fine_ == 2 * coarse_) return {2 * coarse_cell, 2, {0.5, 0.5}, 0};
  const auto below = [&](int cell, int coarse_edge) {
    const std::int64_t scaled = std::int64_t{coarse_edge} * fine_;
    return share_below(cell, static_cast<int>(scaled / coarse_),
                       static_cast<double>(scaled % coarse_) / coarse_);
  };
  Stencil result{.first = sources({coarse_cell, coarse_cell + 1}).begin, .count = widest};
  for (int m = 0; m < result.count; ++m) {
    const int cell = result.first + m;
    result.weights[m] =
        static_cast<float>((below(cell, coarse_cell + 1) - below(cell, coarse_cell)) * coarse_ / fine_);
  }
  result.centre = static_cast<int>((coarse_cell + 0.5) * fine_ / coarse_) - result.first;
  return result;
}

Range Restriction::sources(Range coarse_cells) const {
  const auto edge = [&](int i) { return static_cast<int>(std::int64_t{i} * fine_ / coarse_); };
  if (fine_ % coarse_ == 0) return {edge(coarse_cells.begin), edge(coarse_cells.end)};
  return {edge(coarse_cells.begin) - 2, edge(coarse_cells.end - 1) - 2 + widest};
}

void restrict_cells(const Block<float>& fine, const std::array<Restriction, 3>& axes, const Box& box,
                    Block<float>& coarse) {
  const std::array along{stencils(axes[0], box[0]), stencils(axes[1], box[1]), stencils(axes[2], box[2])};
  const Range wide = axes[0].sources(box[0]);
  Buffer<float> line(wide.size());
  simd::fused([&] {
    for_each_row(box, [&](int j, int k) {
      const Stencil& y = along[1][j - box[1].begin];
      const Stencil& z = along[2][k - box[2].begin];
      const float* corner = fine.at(wide.begin, y.first, z.first);
      const std::ptrdiff_t row = fine.stride(1), plane = fine.stride(2);
      for (int i = 0; i < wide.size(); i += simd::lanes<float>) {
        simd::store(&line[i], apply(z, [&](int n) {
          return apply(y, [&](int m) { return simd::load(corner + i + m * row + n * plane); });
        }));
      }
      float* target = coarse.at(box[0].begin, j, k);
      for (const Stencil& x : along[0])
        *target++ = apply(x, [&](int m) { return line[x.first - wide.begin + m]; });
    });
  });
}

}  // namespace equipart
