#pragma once

#include "diffusion/walled_heat.hpp"
#include "equipart/diffusion/snapshots.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart {

/// The solve of `diffuse`, one time step at a time.
class SnapshotSolver final : public LongSolver {
 public:
  /// Collective. Takes the arguments of `diffuse`, and throws as it does. The last step writes `report`.
  SnapshotSolver(const Grid& grid, const Block<double>& density, std::span<const double> times,
                 Snapshot snapshot, SolveReport& report);

  bool advance() override;
  double share_done() const override { return heat_.share_done(); }
  /// The snapshots that have been passed to the callback are not part of the state.
  void keep(Archive& archive) override;

 private:
  std::vector<double> times_;
  Snapshot snapshot_;
  SolveReport& report_;
  WalledHeat heat_;
  Block<double> values_;
  std::size_t next_index_ = 0;  // into times_
};

}  // namespace equipart
