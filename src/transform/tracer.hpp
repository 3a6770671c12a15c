#pragma once

#include "transform/tiles.hpp"
#include "transform/velocity.hpp"

namespace equipart {

/// One float for each corner and axis, stored as [pack][axis][lane].
template <int D>
class PackedVectors {
 public:
  using Vector = std::array<simd::Floats, D>;

  explicit PackedVectors(std::size_t packs) : values_(packs * D * simd::lanes<float>) {}
  Vector* at(std::size_t pack) { return reinterpret_cast<Vector*>(values_.data()) + pack; }
  const Vector* at(std::size_t pack) const { return reinterpret_cast<const Vector*>(values_.data()) + pack; }

 private:
  Buffer<float> values_;
};

/// How far the corners of a rank's cells have moved, in cells.
template <int D>
struct Shifts {
  std::vector<Tile> tiles;
  PackedVectors<D> values;
  float reach = 0;  ///< the largest along any axis, on any rank

  /// All zero, on the corners of this rank's cells.
  static Shifts make_zero(const Partition& cells);
  /// Collective. Saves or loads the datasets whose names start with `name`.
  void serialize(Archive& archive, const std::string& name, const Partition& cells);
};

/// Carries the corners of a grid along v = -grad q / q while q diffuses. Every method is collective.
///
/// Ranks never hand corners over: each keeps those of its own cells, and widens its halo of q to wherever
/// they have gone. Velocities are never stored whole: each tile computes those that it is about to read.
template <int D>
class Tracer {
 public:
  /// Advances `density` in place.
  explicit Tracer(HeatField& density);

  /// The largest |dv_a/dx_a| now. A step longer than 1.6 over it would turn cells inside out.
  double strain_rate() const { return strain_rate_; }
  /// The longest step that `advance` can take at the present speeds.
  double longest_step() const;

  /// One step of Kutta's third-order method. Only `finish` may follow one that `is_last`.
  void advance(double duration, bool is_last);

  /// Saves or loads the state between steps, without the density.
  void serialize(Archive& archive);

  Shifts<D> finish() && { return std::move(shifts_); }

 private:
  struct Extremes {
    float reach = 0, speed = 0, strain_rate = 0;
  };

  bool is_still(std::size_t tile);
  Box advance(const Tile& tile, float duration, float longest_move);
  template <int taps>
  void record(const Tile& tile, const Box& needed, Extremes& extremes);
  void share(const Extremes& extremes);

  HeatField& density_;
  HeatField midway_;
  Shifts<D> shifts_;
  PackedVectors<D> velocities_;  // of the corners, where they are now
  PackedVectors<D> trial_;       // one tile's shifts at a stage of the step
  std::vector<bool> moving_;     // for each tile
  VelocityWindow<D> window_;
  double strain_rate_ = 0;
  double top_speed_ = 0;
};

}  // namespace equipart
