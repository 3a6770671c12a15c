#pragma once

#include <memory>
#include <optional>

#include "equipart/allocation/allocate.hpp"
#include "equipart/model/changing_density.hpp"
#include "equipart/space/archive.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

/// With phi = p L + sum lambda_j f_j, and v = dS/dt along the moving coordinates:
enum class Dynamics {
  gradient,     ///< k v = -phi'
  hamiltonian,  ///< v = sign(Pi) |Pi|^(1/(alpha - 1)) and Pi_t + div(g Pi) = -phi' - k v
  least_cost    ///< the path with the least int int |v|^alpha / alpha + p L, up to the horizon
};

/// Coordinates that move with the velocity g, which runs along the walls.
struct Motion {
  Grid grid;                      ///< of the density
  std::vector<Formula> velocity;  ///< for each axis, in t and the coordinates
  /// The condition that gave the grid its mask, if any. The velocity is then tested on its exact boundary.
  std::optional<Formula> mask{};
};

struct EvolveOptions {
  Dynamics kind = Dynamics::gradient;
  std::optional<Field> initial{};   ///< if absent: uniform, or a feasible state near it
  std::optional<Field> momentum{};  ///< hamiltonian; if absent: as near rest as the budgets allow
  Coefficient friction = 1;         ///< k(x); not in least_cost
  double alpha = 2;  ///< from 1 to 2. A Hamiltonian field with 1 is the static optimum at each time
  std::optional<Motion> motion{};
  std::optional<ChangingDensity> changing_density{};
  /// Collective. Is shown S at each knot of a stepwise density, before S has felt the new p.
  std::function<void(double knot, const Field& resource)> before_jump{};
  bool fixed_multipliers = false;  ///< those of the static optimum, which do not hold the budgets on the way
  bool stop_when_steady = false;   ///< once the state is steady to the tolerance
  /// The last time. It is needed by least_cost, and where the density or the velocity depends on t.
  std::optional<double> horizon{};
  std::optional<int> steps{};  ///< least_cost: equal steps. If absent, they are graded to meet the tolerance
  double tolerance = 1e-5;     ///< relative error of the time integration
  AllocateOptions optimum{};   ///< for the static optimum
};

/// The figures of an evolution at one time.
struct Moment {
  Appraisal appraisal{};
  double kinetic_energy = 0;  ///< int (1 - 1/alpha) |v|^alpha; 0 in a gradient flow
  double transport_cost = 0;  ///< int int |v|^alpha / alpha, since t = 0

  double energy() const { return kinetic_energy + appraisal.cost; }
};

/// Moves a resource from t = 0, between its bounds, with multipliers that hold the budgets at all times. It
/// steps with PETSc's TS, which reads its options. Every method that is not const is collective.
class Evolution {
 public:
  /// `density` is p at t = 0. It and the model must outlive the evolution.
  /// Throws InputError on every rank if the start is not feasible, or the options do not fit together.
  Evolution(const Field& density, const Model& model, EvolveOptions options = {});
  Evolution(Evolution&&) noexcept;
  Evolution& operator=(Evolution&&) noexcept;
  ~Evolution();

  /// Takes one step of the search for a least-cost path, which otherwise is done when the path is first
  /// needed. False if there is none left. Throws InputError if the path would not fit in memory.
  bool prepare();
  /// Nothing if there is nothing left to prepare.
  std::optional<double> share_prepared() const;

  /// Saves the evolution, or loads one that was made with the same arguments, on any number of ranks.
  void keep(Archive& archive);

  /// Takes one step, which ends at `limit` or before. False if it is there already, if it has stopped at a
  /// steady state, or if the step fails: then the state is the last good one, and report() gives the place
  /// and the cause.
  bool advance(double limit);
  /// Steps until `time`. False if it fell short.
  bool advance_to(double time);

  double time() const;
  bool has_stopped_steady() const;
  const Field& resource() const;
  /// Null unless the field is Hamiltonian.
  const Field* momentum() const;
  const Moment& moment() const;
  const Appraisal& appraisal() const { return moment().appraisal; }
  /// Of a least-cost path: what it minimises, over the whole horizon.
  std::optional<double> total_cost();
  /// Counts steps.
  SolveReport report() const;
  int rejected_steps() const;

  /// p now. It is valid until the next step.
  const Field& density();
  std::vector<double> multipliers();
  /// The root mean square of S - S*, over that of the static optimum S* for p now. NaN if there is no
  /// optimum.
  double distance_to_optimum();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace equipart
