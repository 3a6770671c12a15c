#pragma once

#include "allocation/thinning.hpp"
#include "dynamics/mesh_densities.hpp"
#include "dynamics/site_paths.hpp"

namespace equipart {

/// The multipliers lambda_j(t), from those of each step, which are weighted by its share of the time.
struct MultiplierPath {
  TimeMesh mesh;
  std::vector<double> weighted;

  std::vector<double> at(double time) const;
  std::vector<double> weighted_on(const TimeMesh& other) const;
};

std::vector<Constraint> at_every_step(const Model& model, const TimeMesh& mesh);
std::vector<const Field*> addresses(const std::vector<Field>& fields);

/// The least-cost problem on a thinned sample of the sites. Every method that is not const is collective.
class Rehearsal {
 public:
  Rehearsal(Setting& setting, const Field& start);

  /// From the multipliers of the last solve.
  void solve(const TimeMesh& mesh);
  const MultiplierPath& multipliers() const { return multipliers_; }
  /// Into how many steps each one must be cut, for the error h^2 |S''| / 8 of a straight line to be the
  /// tolerance.
  std::vector<double> needs();

  void take_mesh(const TimeMesh& mesh);
  /// From a fresh start, so that it depends on nothing that a checkpoint does not hold.
  std::vector<double> response_at(const std::vector<double>& multipliers);

 private:
  void start_paths();

  Setting& setting_;
  std::size_t stride_;
  SmallProblem start_;      // its field is S
  double sensitivity_ = 0;  // for integrate_densities
  MeshDensities densities_;
  TimeMesh mesh_;
  std::optional<SitePaths> paths_;
  MultiplierPath multipliers_;
};

}  // namespace equipart
