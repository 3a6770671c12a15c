#pragma once

#include <array>

#include "equipart/space/archive.hpp"

namespace equipart {

/// The cell averages of a density that obeys q_t = laplacian q, with zero flux through the walls of a box.
/// They are held in single precision, since the map needs only their ratios. Every method is collective.
class HeatField {
 public:
  /// The values are zero. `spacing` is the side of a cell along each axis.
  HeatField(Partition partition, const std::array<double, 3>& spacing);

  const Partition& partition() const { return partition_; }
  const std::array<double, 3>& spacing() const { return spacing_; }
  /// The owned cells, and the halo that was last required.
  const Block<float>& values() const { return values_; }
  /// For writing the owned cells.
  Block<float>& overwrite();

  /// Makes `width` layers around the owned cells valid, of which `wall_width` past a wall.
  void require_halo(int width, int wall_width);

  /// Gives `later`, a field of the same layout, this one's values after `duration`.
  void diffuse(double duration, HeatField& later);

  /// The same mass on fewer cells over the same box. Once parts become narrow, neighbouring ranks join
  /// theirs, and each works on the union.
  [[nodiscard]] HeatField coarsened(const Triple& cells);

  /// Whether the fourth difference along `axis` is everywhere at most tolerance * q.
  bool is_smooth(int axis, float tolerance);

  /// Whether all values in `box`, which must be valid, are equal. Not collective.
  bool is_flat(const Box& box) const;

  /// Saves or loads the values.
  void serialize(Archive& archive);

 private:
  Partition partition_;
  std::array<double, 3> spacing_;
  Block<float> values_;
  int valid_width_ = 0;
  int valid_wall_width_ = 0;
};

}  // namespace equipart
