#pragma once

#include "dynamics/rodas.hpp"
#include "dynamics/site_motion.hpp"
#include "dynamics/walls.hpp"

namespace equipart {

/// Follows the sites that are stiff, fast or at a wall, each with its own L-stable substeps. A site that
/// arrives takes the lane of one that has finished, so the vectors stay full however unequal the work is.
///
/// A bound stops a site dead. A bound at which
/// the force is infinite, as for 1/S at 0, turns it round, since it would bounce nearer than the tolerance
/// can tell. A kink lets it through.
class StiffPool {
 public:
  StiffPool(const Setting& setting, const MotionScales& scales);

  /// The leg must last until `finish`.
  void begin(const Leg& leg);
  /// Takes the sites from `first` whose mark is not 0, at the state that the leg's fields hold. False if some
  /// site cannot be followed.
  bool take(std::size_t first, std::span<const double> marks);
  bool finish(MotionSums<double>& sums);

 private:
  using Doubles = simd::Doubles;
  static constexpr int capacity = 64;
  struct alignas(64) Column : std::array<double, capacity> {};
  /// What a site takes with it when it changes lanes.
  enum Kept {
    site,
    resource,
    momentum,
    fraction,
    substep,
    tries,
    miss,
    lower,
    upper,
    friction,
    weight,
    density,
    coordinate = density + 3,
    kept_count = coordinate + 3
  };

  Doubles get(Kept column, int i) const { return simd::load(&kept_[column][i]); }
  void put(Kept column, int i, Doubles value) { simd::store(&kept_[column][i], value); }
  void evaluate(const Column& s, const Column& when, ForceProgram::Output last);

  bool advance();
  void meet_walls();
  void linearise(Kinetics kinetics);
  template <int stage>
  void solve_stage(Kinetics kinetics);
  void judge(Kinetics kinetics);
  bool retire();

  const Setting& setting_;
  const Kinetics kinetics_;
  const MotionScales scales_;
  const double reach_;         // of a wall
  const double least_bounce_;  // Pi v of a site that goes on past one
  ForceProgram program_;
  Walls walls_;
  const Leg* leg_ = nullptr;
  int count_ = 0;
  MotionSums<Doubles> sums_;

  std::array<Column, kept_count> kept_{};
  // Of one substep:
  Column is_steep_{}, least_force_{}, most_force_{}, first_force_{}, force_trend_{}, curvature_{};
  Column length_{}, per_length_{};
  std::array<Column, 4> inverse_{};  // of 1 / (diagonal h) - J, by rows
  Column stage_resource_{}, stage_momentum_{}, probe_{}, stage_fraction_{}, give_{};
  std::array<Column, rodas::stages> resource_changes_{}, momentum_changes_{};
};

}  // namespace equipart
