#pragma once

#include "allocation/spending.hpp"
#include "dynamics/kinetics.hpp"
#include "dynamics/time_mesh.hpp"
#include "dynamics/walls.hpp"

namespace equipart {

/// The whole path of each site, which at given multipliers minimises
///
///     sum_n dt_n |(S_n - S_(n-1)) / dt_n|^alpha / alpha + share_n p_n L(S_n) + sum_j Lambda_nj f_j(S_n)
///
/// between the bounds. That is Newton's method on a tridiagonal system for each site.
class SitePaths {
 public:
  /// `densities` holds p at each time of the mesh, or just one. They and the model must outlive the paths.
  SitePaths(const Model& model, const TimeMesh& mesh, const Field& start, std::vector<const Field*> densities,
            Kinetics kinetics, double scale);

  /// Collective. The multipliers and the spending run over the times after the first, and within each over
  /// the constraints. The response is dense and dear, so it is given only on request.
  Spending respond(std::span<const double> multipliers, bool with_response);

  /// S at each time.
  std::vector<Field>& levels() { return levels_; }

 private:
  using Doubles = simd::Doubles;
  static constexpr int block_size = batch_size / 2;
  struct alignas(64) Column : std::array<double, block_size> {};

  /// A block of sites at one time.
  struct Level {
    Column resource;
    Column momentum, stiffness;  // of the step that leads here
    Column wanted_momentum;      // that the last linear model gave it
    Column change, carry;        // Newton's step is change + carry * (the next level's step)
    Column give;                 // 1 / pivot, or 0 at a wall
    Column blocked;              // whether a wall cut its last step short
  };

  bool minimise();
  double linearise_step(int n, int sweep);
  void eliminate(int n, bool wary, Column& stiffness_behind, Column& push_behind);
  double substitute(int n, Column& later_change);
  void evaluate(int n, const Column& resource, int first, int last);
  void add_response(std::span<double> response);

  const Model& model_;
  TimeMesh mesh_;
  std::vector<const Field*> densities_;
  Kinetics kinetics_;
  double scale_;
  int kinks_;
  TermProgram program_;
  std::vector<Field> levels_;
  std::vector<double> multipliers_;  // Lambda / share

  std::size_t first_ = 0;
  int count_ = 0;
  Walls walls_;
  std::vector<Level> block_;  // with one more past the end, which pulls on nothing
  std::vector<Column> slopes_;
};

}  // namespace equipart
