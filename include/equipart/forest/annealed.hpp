#pragma once

#include "equipart/forest/design.hpp"
#include "equipart/numerics/anneal.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart {

/// Steps and temperatures that suit a forest on this grid. The energy is the loss, in trees.
[[nodiscard]] AnnealOptions forest_annealing(const Grid& grid);

/// Simulated annealing of a forest. A step moves a break by one site, fells a tree, or starts a new stand.
/// The design is the best forest met, so it is no worse than the start. Rank 0 does all the work. Every
/// method is collective.
class AnnealedForest final : public LongSolver {
 public:
  /// Throws InputError if `start` is not 1 or 0 everywhere, or the grid is too large for one rank.
  AnnealedForest(const Grid& grid, const Field& density, const Field& start, const AnnealOptions& options);
  ~AnnealedForest() override;

  bool advance() override;
  double share_done() const override;
  void keep(Archive& archive) override;

  [[nodiscard]] ForestDesign design() const;

 private:
  class Work;
  Grid grid_;
  std::unique_ptr<Work> work_;
  Annealer annealer_;
  std::int64_t stage_;
  std::vector<double> densities_, yields_;  // on rank 0, after each stage
};

}  // namespace equipart
