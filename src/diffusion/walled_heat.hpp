#pragma once

#include "diffusion/multigrid.hpp"
#include "diffusion/recent_solutions.hpp"

namespace equipart {

/// A density that obeys q_t = laplacian q on the sites of a grid, with zero flux through the edge of its
/// mask, by finite volumes. Times are in the grid's length squared. Every method that is not const is
/// collective.
///
/// Each step adds to q the laplacian of a potential, so mass is kept however roughly that is solved for.
class WalledHeat {
 public:
  /// `density` is on the owned cells. `tolerance` is the root mean square error that the solver may leave in
  /// q / mean q.
  WalledHeat(Grid grid, const Block<double>& density, double tolerance);

  double time() const { return time_; }
  /// The time in which q spreads over one cell: the square of its shortest side.
  double cell_time() const { return cell_time_; }
  /// About the share of all steps that have been taken, if they grow in proportion to the time.
  double share_done() const;
  /// Of all linear solves: their iterations, and the first that did not converge.
  const SolveReport& get_report() const { return report_; }
  /// The largest |q / mean q - 1| on any rank.
  double unevenness();
  /// The largest |q_t / q| at time 0.
  double first_rate() const { return first_rate_; }

  /// One step of the two-stage, L-stable SDIRK method of second order.
  void advance(double duration);
  /// One step that is so long that q ends uniform on each piece of the mask.
  void settle();

  // These write the inside cells of a block. The mean is that of the cell's own piece.
  void write_mean(Block<double>& target) const;
  void write_density(Block<double>& target) const;
  /// q / mean q
  void write_ratio(Block<double>& target) const;
  /// Its laplacian, times cell_time, is what the last step added to q / mean q.
  void write_potential(Block<double>& target) const;

  /// Saves or loads the state between steps. The constructor must have had the same arguments.
  void serialize(Archive& archive);

 private:
  void start_from(const Block<double>& density);
  void solve(double shift, Vec right_side, double tolerance);
  void add_laplacian_of_potential(double shift);
  template <class Value>
  void write(Vec source, Block<double>& target, const Value& value) const;

  Grid grid_;
  double cell_time_, tolerance_;
  Multigrid multigrid_;
  RecentSolutions recent_;
  std::vector<double> means_;  // of each piece
  OwnedVec excess_;            // q / mean q - 1
  OwnedVec potential_, right_side_, scratch_;
  double least_ratio_ = 0;  // at the start, and so at all times, plus the tolerance
  double first_rate_ = 0;
  double time_ = 0;
  SolveReport report_;
};

}  // namespace equipart
