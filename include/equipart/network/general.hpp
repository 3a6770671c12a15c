#pragma once

#include <optional>

#include "equipart/model/model.hpp"
#include "equipart/network/attributes.hpp"
#include "equipart/network/special_models.hpp"

// A resource S on the nodes and a resource T on the edges. Besides the attributes, a formula on the nodes may
// read S, its rate of change dS, and t. One on the edges may read T, S_i, S_j, their rates dT, dS_i, dS_j,
// and t.

namespace equipart {

/// A sum over the nodes plus a sum over the edges, held equal to, at most or at least a budget.
struct NetworkConstraint {
  Formula on_nodes, on_edges;
  Relation relation = Relation::equal;
  double budget = 0;
  bool over_horizon = false;  ///< whether it limits the integral over time, rather than each time
  std::string text{};

  /// Reads "sum(S) + sum(length * T) <= 100". A sum is over the nodes if it reads S or dS. With `integral` in
  /// place of `sum`, it is over time as well. Throws InputError.
  static NetworkConstraint parse(std::string_view text, const Network& network);
};

/// The cost is the sum over the edges of p_e L, with the edges' attribute p. A resource that no formula reads
/// does not exist.
struct GeneralModel {
  Formula loss;
  std::vector<NetworkConstraint> constraints{};
  Limits nodes{}, edges{};

  /// Throws InputError.
  static Formula parse_loss(std::string_view text, const Network& network);
  bool has_resource_on(Part part) const;
};

struct Resources {
  std::vector<double> nodes{}, edges{};
};

/// How a resource stands at one time.
struct Standing {
  double time = 0, cost = 0;
  std::vector<double> spent{};        ///< each constraint's sum
  std::vector<double> multipliers{};  ///< in cost per unit of it
};

struct NetworkPath {
  std::vector<Resources> states;  ///< at the times that were asked for
  std::vector<Standing> history;  ///< after each step
  double total_cost = 0;          ///< the integral of the cost over time; only for least_cost_path
  SolveReport report{};
};

struct PathSettings {
  std::vector<double> times{};  ///< ascending, from 0 or later. The last is the end
  Resources initial{};          ///< where a part is empty: uniform, or a feasible state near it
  double friction = 1;          ///< gradient_flow
  double tolerance = 1e-5;      ///< gradient_flow: the relative error of a step
  int steps = 32;               ///< least_cost_path
  Progress progress = ignore_progress;
};

// These are collective, with the same arguments and the same answer on all ranks. They minimise with PETSc's
// TAO, which reads its options with the prefix network_. A minimum that is reported as converged has passed a
// test of its curvature; it is the least of all if the problem is convex. They throw InputError if the model
// does not suit, or if a given start misses a constraint.

/// The static optimum, as a path of one state.
[[nodiscard]] NetworkPath general_optimum(const Comm& comm, const Network& network, const GeneralModel& model,
                                          const Progress& progress = ignore_progress);

/// friction dx/dt = -d(cost + sum lambda f)/dx for each S and T, with the multipliers that hold the
/// constraints.
[[nodiscard]] NetworkPath gradient_flow(const Comm& comm, const Network& network, const GeneralModel& model,
                                        const PathSettings& settings);

/// The path from the initial state with the least integral of the cost, which may depend on the rates.
[[nodiscard]] NetworkPath least_cost_path(const Comm& comm, const Network& network, const GeneralModel& model,
                                          const PathSettings& settings);

/// The same, with steps doubled from settings.steps until the estimated error is under 0.1% of the total cost
/// and 1% of the largest resource. It reports no convergence if 1,024 steps are too few.
[[nodiscard]] NetworkPath refine_least_cost_path(const Comm& comm, const Network& network,
                                                 const GeneralModel& model, PathSettings settings);

}  // namespace equipart
