#pragma once

#include <optional>

#include "equipart/forest/design.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart {

struct GreedyOptions {
  std::optional<std::int64_t> candidates{};  ///< D; all empty cells if absent. 1 is percolation
  std::uint64_t seed = 0;
};

/// Carlson and Doyle's evolution. From no trees, each step plants the one of D random empty cells that leaves
/// the highest yield, even if that falls. Of equal ones it takes the first in [z][y][x]. The design is the
/// best forest on the way.
///
/// Chances are rounded to single precision for this choice. Each step depends on the last, so rank 0 does
/// all the work. Every method is collective.
class GreedyForest final : public LongSolver {
 public:
  /// Throws InputError if D is under 1, or the grid is too large for one rank.
  GreedyForest(const Grid& grid, const Field& density, const GreedyOptions& options = {});
  ~GreedyForest() override;

  /// Ends when the grid is full. Once no later forest can be the best, it also ends if the rest proves slow,
  /// as it does where many cells tie.
  bool advance() override;
  double share_done() const override { return share_done_; }
  void keep(Archive& archive) override;

  [[nodiscard]] ForestDesign design() const;
  /// The step, from 1, at which each cell was planted. NaN if it was not.
  [[nodiscard]] Field planting_steps() const;

 private:
  struct Work;
  Grid grid_;
  std::unique_ptr<Work> work_;
  double share_done_ = 0;
};

}  // namespace equipart
