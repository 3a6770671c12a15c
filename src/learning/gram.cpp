#include "learning/gram.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/simd.hpp"

// BLAS's dsyrk would need a centred copy of the rows, and then copy them again into panels. Here they are
// centred on their way into the panels, and the next block is fetched while this one is multiplied.

namespace equipart::learning {
namespace {

using simd::Doubles;

constexpr int lanes = simd::lanes<double>;
/// A tile of the product fills the registers: `height` rows of three packs.
constexpr int height = std::max(lanes, 3), panel_width = 3 * lanes, block_rows = 96;
constexpr int panel_size = block_rows * panel_width;

/// Adds left' right to a tile of `sums`.
template <int packs>
[[gnu::flatten]] void multiply(const double* left, const double* right, int count, double* sums, int stride) {
  std::array<std::array<Doubles, packs>, height> tile{};
#pragma GCC unroll 4
  for (int at = 0; at < count * panel_width; at += panel_width) {
    simd::unrolled<height>([&](auto i) {
      simd::unrolled<packs>([&](auto j) { tile[i][j] += left[at + i] * simd::load(right + at + j * lanes); });
    });
  }
  simd::unrolled<height>([&](auto i) {
    simd::unrolled<packs>([&](auto j) {
      double* sum = sums + i * stride + j * lanes;
      simd::store(sum, simd::load(sum) + tile[i][j]);
    });
  });
}

void fetch_row(const Samples& samples, int row) {
  for (int j = 0; j < samples.width(); j += 8) __builtin_prefetch(samples[row] + j, 0, 2);
}

/// The lower triangle of the sum. A block of rows is held in panels of a few columns each.
class Product {
 public:
  Product(const Samples& samples, std::span<const double> centre)
      : samples_(samples),
        size_(samples.width() + 1),
        stride_((size_ + panel_width - 1) / panel_width * panel_width),
        centre_(stride_),
        panels_(static_cast<std::size_t>(stride_) * block_rows),
        sums_(static_cast<std::size_t>(stride_) * stride_) {
    std::ranges::copy(centre, centre_.begin());
  }

  /// Makes a row the block's `n`th. The columns past the last hold what follows it, and are never used.
  void place(int n, int row, double factor) {
    const double *x = samples_[row], *centre = centre_.data();
    double* const first = &panels_[n * panel_width];
    double* to = first;
    for (int j = 0, end = stride_; j < end; j += panel_width, to += panel_size) {
      simd::unrolled<3>([&](auto pack) {
        const int at = j + pack * lanes;
        simd::store(to + pack * lanes, factor * (simd::load(x + at) - simd::load(centre + at)));
      });
    }
    first[offset(size_ - 1)] = factor;
  }

  void add_block(int count, std::span<const int> upcoming) {
    const int tiles = (size_ / height + 1) * (stride_ / panel_width) / 2 + 1;
    const int fetches_a_tile = (block_rows + tiles - 1) / tiles;
    auto next = upcoming.begin();
    for (int j = 0; j < size_; j += panel_width) {
      for (int i = j; i < size_; i += height) {
        for (int n = 0; n < fetches_a_tile && next != upcoming.end(); ++n) fetch_row(samples_, *next++);
        const int columns = std::min(i + height, size_) - j;
        const auto kernel =
            columns <= lanes ? multiply<1> : (columns <= 2 * lanes ? multiply<2> : multiply<3>);
        kernel(&panels_[offset(i)], &panels_[offset(j)], count, &sums_[i * stride_ + j], stride_);
      }
    }
  }

  Square whole() const {
    Square gram(size_);
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j <= i; ++j) gram[i][j] = gram[j][i] = sums_[i * stride_ + j];
    }
    return gram;
  }

 private:
  static int offset(int column) { return column / panel_width * panel_size + column % panel_width; }

  const Samples& samples_;
  int size_, stride_;
  Buffer<double> centre_, panels_, sums_;
};

}  // namespace

Square gram_of(const Samples& samples, std::span<const double> centre, std::span<const int> rows,
               std::span<const double> weights) {
  Product product(samples, centre);
  const auto block_at = [&](std::size_t first) {
    return rows.subspan(first, std::min<std::size_t>(block_rows, rows.size() - first));
  };
  for (std::size_t first = 0; first < rows.size();) {
    const int count = static_cast<int>(block_at(first).size());
    for (int n = 0; n < count; ++n, ++first)
      product.place(n, rows[first], weights.empty() ? 1 : std::sqrt(weights[first]));
    product.add_block(count, block_at(first));
  }
  Square gram = product.whole();
  samples.comm().reduce(gram.entries(), MPI_SUM);
  return gram;
}

}  // namespace equipart::learning
