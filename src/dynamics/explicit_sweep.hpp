#pragma once

#include "dynamics/stiff_pool.hpp"

namespace equipart {

/// Takes every site through a leg. Most need one explicit step, and take it together. The others go to a
/// StiffPool.
class ExplicitSweep {
 public:
  ExplicitSweep(const Setting& setting, const MotionScales& scales);

  /// Starts from `resource` and `momentum`, which may be the leg's own, and adds to `sums`. False if some
  /// site of this rank cannot be followed.
  bool advance(const Leg& leg, const Field& resource, const Field& momentum, MotionSums<double>& sums);

 private:
  /// Half a batch, so that all stages stay in the first-level cache.
  static constexpr int block_size = batch_size / 2;
  struct alignas(64) Column : std::array<double, block_size> {};

  template <class Force>
  void step_block(const Leg& leg, std::size_t first, int count, const double* resource,
                  const double* momentum, const Force& force, Kinetics kinetics, MotionSums<double>& sums);

  const Setting& setting_;
  MotionScales scales_;
  double least_friction_;
  ForceProgram program_;
  Walls walls_;
  StiffPool pool_;
  Column start_{}, stage_{}, least_force_{}, most_force_{}, left_over_{};
  std::array<Column, 6> velocities_{}, accelerations_{};
};

}  // namespace equipart
