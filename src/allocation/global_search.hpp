#pragma once

#include "allocation/probes.hpp"
#include "allocation/site_solver.hpp"

namespace equipart {

/// Minimises each site's Lagrangian over all S: it scans the values of list_probes, and polishes the two best
/// local minima.
class GlobalSiteSolver {
 public:
  GlobalSiteSolver(const Measure& measure, const Model& model, double scale);

  /// Collective. A null `density` stands for 0.
  Spending respond(std::span<const double> multipliers, const Field* density, Field& resource);

  /// The dual function int min phi - sum lambda_j K_j at the last response, from the minima that were found.
  /// With no density, a positive value shows that no S meets the constraints. See also bound_dual_function.
  double dual_value() const { return dual_value_; }

  /// Collective. The model with bounds that keep each site of `resource` from crossing a jump or a kink of
  /// its terms.
  Model confine_between_switches(const Field& resource) const;

 private:
  struct Dips {
    std::array<Batch, 2> places, values;
  };

  const double* lagrangian(const Batch& resource, int count);
  Interval find_smooth_range(std::size_t site, double resource) const;
  /// Descends from `resource` without crossing a jump or a kink. False if a site has no minimum.
  bool minimise_locally(std::size_t first, int count, const double* density, Batch& resource);
  Dips scan(std::size_t first, int count);

  const Measure& measure_;
  const Model& model_;
  SiteSolver local_;
  TermProgram program_;
  std::vector<double> probes_;
  std::vector<FeatureScan::Switch> switches_;
  std::array<Batch, 2> smooth_ranges_{};
  double dual_value_ = 0;
};

}  // namespace equipart
