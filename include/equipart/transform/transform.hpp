#pragma once

#include <optional>

#include "equipart/diffusion/snapshots.hpp"
#include "equipart/runtime/report.hpp"
#include "equipart/space/long_solver.hpp"
#include "equipart/transform/map.hpp"

namespace equipart {

/// What lies outside the mask.
enum class Outside {
  sea,  ///< cells of the mean density
  wall  ///< nothing: no mass crosses the edge, so each connected piece evens out at its own mean
};

struct TransformOptions {
  /// Raises the density to this share of its mean. If absent: no floor, unless some cell is under 1e-9 of
  /// the mean, and then 1e-3.
  std::optional<double> floor{};
  Progress progress = ignore_progress;
  Outside outside = Outside::sea;
  /// Takes about twice as long, for less error over long distances. `refine` is slow to take that out.
  bool is_careful = false;
  /// When `snapshot` is shown the diffusing density, in the grid's length squared. They do not change the
  /// map.
  std::vector<double> times{};
  Snapshot snapshot = [](double /*time*/, const Block<double>& /*density*/) {};
};

/// What only a transform with walls has.
struct WalledRun {
  Block<double> piece_mean;  ///< on the owned cells: the mean density of the cell's piece, or NaN outside
  std::int64_t steps = 0;
  std::int64_t iterations = 0;  ///< of multigrid, in all steps
};

struct Transform {
  /// On the owned cells, as used: mass over a cell's volume in the grid's own plane, after floor and sea.
  /// NaN outside a wall.
  Block<double> density;
  CornerMap map;
  MapQuality quality;
  double mean_density = 0;  ///< of `density`
  double floor = 0;         ///< the share of the mean that was used
  double floor_level = 0;   ///< the density that it stands for
  double floor_mass = 0;    ///< added by the floor, over the mass given
  double sea_mass = 0;      ///< added outside the mask, over the mass given
  std::optional<WalledRun> walls;
  SolveReport report{};  ///< of the linear solves

  /// The density at which the owned cell with this offset ends up.
  double final_density(std::size_t cell) const {
    return walls ? walls->piece_mean.data()[cell] : mean_density;
  }
};

/// The density-equalising map D of a density on the grid: solves
///
///     q_t = laplacian q,  q(0) = p,  zero flux,   and moves points with velocity -grad q / q
///
/// until q is uniform, so that det grad D = p / mean p. With walls, corners stay in their piece of the
/// mask, and those that touch no inside cell do not move. Collective. Throws InputError on every rank if the
/// floor is negative, the density has no mass, or the times do not ascend from 0 or later.
[[nodiscard]] Transform transform(const Grid& grid, const Field& density,
                                  const TransformOptions& options = {});

/// `transform`, and then `refine` if there is a tolerance, in steps between which the state can be saved. It
/// does not call `options.progress`.
class TransformSolver final : public LongSolver {
 public:
  /// Collective. Throws as `transform` and `refine` do.
  TransformSolver(Grid grid, const Field& density, TransformOptions options,
                  std::optional<double> tolerance = {});

  bool advance() override;
  double share_done() const override;
  /// The snapshots that have been passed to `options.snapshot` are not part of the state.
  void keep(Archive& archive) override;

  /// These are complete once `advance` has returned false. The report is that of the refinement.
  Transform take_result() { return std::move(result_); }
  const SolveReport& get_report() const { return report_; }

 private:
  /// The values are stored in checkpoints.
  enum Stage : int { snapshots, diffusion, refinement, finished };

  std::unique_ptr<LongSolver> make_stage_solver();
  void finish_diffusion();
  void serialize_diffusion_result(Archive& archive);

  Grid grid_;
  TransformOptions options_;
  std::optional<double> tolerance_;
  Transform result_;
  SolveReport report_;
  int stage_ = snapshots;
  std::unique_ptr<LongSolver> stage_solver_;  // null before the first step
};

/// The det grad D that each owned cell should have: its density over the mean of its piece, or of the box
/// with a sea. NaN outside a wall, and 1 on a piece with no mass.
[[nodiscard]] Block<double> wanted_expansion(const Grid& grid, const Transform& transform);

}  // namespace equipart
