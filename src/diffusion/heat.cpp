#include "equipart/diffusion/heat.hpp"

#include "diffusion/blur.hpp"
#include "diffusion/restriction.hpp"
#include "equipart/space/halo.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// The halo of a narrower part would reach past its neighbours, and on a coarse grid to all ranks.
int narrowest_part(int dimension) { return dimension == 3 ? 16 : 48; }

/// Room for the halo that a rung usually needs. Past a wall, blur needs at least one pack.
Box usual_halo(const Partition& partition) { return with_halo(partition, 24, 12); }

}  // namespace

HeatField::HeatField(Partition partition, const std::array<double, 3>& spacing)
    : partition_(std::move(partition)), spacing_(spacing), values_(usual_halo(partition_)) {}

Block<float>& HeatField::overwrite() {
  valid_width_ = valid_wall_width_ = 0;
  return values_;
}

void HeatField::require_halo(int width, int wall_width) {
  width = std::max(width, wall_width);  // a reflection may read as deep as it writes
  if (width <= valid_width_ && wall_width <= valid_wall_width_) return;
  if (!values_.box().contains(with_halo(partition_, width, wall_width))) {
    Block<float> wider(with_halo(partition_, width + 16, wall_width + 12));
    copy(values_, partition_.owned(), wider);
    values_ = std::move(wider);
  }
  fill_halo(partition_, values_, width, wall_width);
  valid_width_ = width;
  valid_wall_width_ = wall_width;
}

void HeatField::diffuse(double duration, HeatField& later) {
  std::array<Kernel, 3> kernels;
  int reach = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const bool varies = partition_.sizes()[axis] > 1;
    kernels[axis] = heat_kernel(varies ? 2 * duration / (spacing_[axis] * spacing_[axis]) : 0);
    reach = std::max(reach, radius(kernels[axis]));
  }
  require_halo(reach, reach);
  blur(values_, kernels, partition_.owned(), later.overwrite());
}

HeatField HeatField::coarsened(const Triple& cells) {
  const Triple fine = partition_.sizes();
  const std::array axes{Restriction(fine[0], cells[0]), Restriction(fine[1], cells[1]),
                        Restriction(fine[2], cells[2])};
  std::array<double, 3> spacing{};
  for (int axis = 0; axis < 3; ++axis) spacing[axis] = spacing_[axis] * fine[axis] / cells[axis];

  const Partition split = partition_.rescaled(cells);
  HeatField coarse(split, spacing);
  require_halo(Restriction::widest, Restriction::widest);
  if (split.owned().count() > 0) restrict_cells(values_, axes, split.owned(), coarse.overwrite());
  const std::optional<Partition> wide = split.widened(narrowest_part(split.dimension()));
  if (!wide) return coarse;

  HeatField joined(*wide, spacing);
  const auto wanted = [&](int axis, int part) {
    return wide->range(axis, part / (split.parts(axis) / wide->parts(axis)));
  };
  exchange(split, coarse.values_, wanted, joined.overwrite());
  return joined;
}

bool HeatField::is_smooth(int axis, float tolerance) {
  require_halo(2, 2);
  const Box box = partition_.owned();
  const std::ptrdiff_t step = values_.stride(axis);
  bool rough = false;
  simd::fused([&] {
    for_each_row(box, [&](int j, int k) {
      if (rough) return;
      const float* row = values_.at(box[0].begin, j, k);
      simd::Floats excess{};
      simd::for_each_pack<float>(box[0].size(), [&](int i, auto keep) {
        const auto q = [&](int m) { return simd::load(row + i + m * step); };
        const auto fourth = (q(-2) + q(2)) - 4 * (q(-1) + q(1)) + 6 * q(0);
        excess = simd::max(excess, keep(simd::abs(fourth) - tolerance * q(0)));
      });
      rough = simd::any(excess > 0);
    });
  });
  return !partition_.comm().any(rough);
}

void HeatField::serialize(Archive& archive) {
  const Box box = partition_.owned();
  Block<double> stored(box);
  if (!archive.is_loading()) copy(values_, box, stored);
  archive.block("heat", partition_, stored);
  if (archive.is_loading()) copy(stored, box, overwrite());
}

bool HeatField::is_flat(const Box& box) const {
  const float level = *values_.at(box[0].begin, box[1].begin, box[2].begin);
  bool flat = true;
  simd::fused([&] {
    for_each_row(box, [&](int j, int k) {
      if (!flat) return;
      const float* row = values_.at(box[0].begin, j, k);
      simd::Floats spread{};
      simd::for_each_pack<float>(
          box[0].size(), [&](int i, auto keep) { spread += keep(simd::abs(simd::load(row + i) - level)); });
      flat = !simd::any(spread);
    });
  });
  return flat;
}

}  // namespace equipart
