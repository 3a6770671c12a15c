#include "equipart/numerics/random.hpp"
#include "equipart/runtime/memory.hpp"
#include "network/multiplier_method.hpp"
#include "network/start.hpp"
#include "numerics/times.hpp"

namespace equipart {
namespace {

using Vector = Lagrangian::Vector;

constexpr double solved = 1e-10;

void refuse_rates(const GeneralModel& model) {
  if (reads_any(model, [](const Argument& one) { return one.is_rate; }))
    throw InputError("rates of change have a part only in a least-cost path");
  for (const NetworkConstraint& constraint : model.constraints) {
    if (constraint.over_horizon)
      throw InputError("\"{}\" is over time, which only a least-cost path has; write sum for integral",
                       constraint.text);
  }
}

void require_times(const std::vector<double>& times) {
  if (times.empty() || !is_schedule(times) || times.back() == 0)
    throw InputError("the times must be finite, ascend from 0 or later, and end after 0");
}

/// An even start can be a saddle or a peak, by symmetry. From there it starts again a little way off.
SolveReport find_minimum(Lagrangian& function, Vector& x, const Progress& progress) {
  const Unknowns& unknowns = function.unknowns;
  MultiplierMethod method(function, x);
  for (int attempt = 1;; ++attempt) {
    SolveReport report = method.minimise(x, solved, progress);
    if (!report.converged() || !method.is_saddle(x)) return report;
    if (attempt == 4) return {report.iterations, "the resource is stationary, but not at a minimum"};
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double nudge =
          0.02 * (Random(attempt, unknowns.share.first * unknowns.levels + i).uniform() - 0.5);
      x[i] = std::clamp(x[i] + nudge * (x[i] != 0 ? x[i] : 1), unknowns.lower[i], unknowns.upper[i]);
    }
  }
}

/// Hairer and Wanner's L-stable SDIRK method of order 4. Its last stage is its result.
namespace sdirk {
constexpr int stages = 5;
constexpr double diagonal = 0.25;
using Row = std::array<double, stages>;
constexpr Row times{0.25, 0.75, 0.55, 0.5, 1};
constexpr std::array<Row, stages> weights{{{},
                                           {0.5},
                                           {17. / 50, -1. / 25},
                                           {371. / 1360, -137. / 2720, 15. / 544},
                                           {25. / 24, -49. / 48, 125. / 16, -85. / 12}}};
/// The result less the embedded one of order 3.
constexpr Row error{-3. / 16, -27. / 32, 25. / 32, 0, 0.25};
}  // namespace sdirk

/// An implicit stage of a gradient flow minimises the cost plus friction |x - anchor|^2 / (2 h), so it keeps
/// the constraints and the bounds. Returns the step's error, relative to x; infinite if a stage fails.
double try_step(Lagrangian& function, MultiplierMethod& method, const PathSettings& settings, double time,
                double step, Vector& x) {
  const Vector start = x;
  std::array<Vector, sdirk::stages> moves;  // the step times the rate
  function.stiffness = settings.friction / (sdirk::diagonal * step);
  for (int stage = 0; stage < sdirk::stages; ++stage) {
    function.time = time + sdirk::times[stage] * step;
    function.anchor = start;
    for (int earlier = 0; earlier < stage; ++earlier) {
      for (std::size_t i = 0; i < x.size(); ++i)
        function.anchor[i] += sdirk::weights[stage][earlier] * moves[earlier][i];
    }
    if (!method.minimise(x, std::clamp(1e-4 * settings.tolerance, 1e-12, 1e-8)).converged()) return INFINITY;
    for (std::size_t i = 0; i < x.size(); ++i)
      moves[stage].push_back((x[i] - function.anchor[i]) / sdirk::diagonal);
  }
  std::array<double, 2> squares{};
  for (std::size_t i = 0; i < x.size(); ++i) {
    double error = 0;
    for (int stage = 0; stage < sdirk::stages; ++stage) error += sdirk::error[stage] * moves[stage][i];
    squares[0] += error * error;
    squares[1] += std::max(x[i] * x[i], start[i] * start[i]);
  }
  function.unknowns.comm.reduce(std::span<double>(squares), MPI_SUM);
  return squares[0] > 0 ? std::sqrt(squares[0] / squares[1]) : 0;
}

}  // namespace

NetworkPath general_optimum(const Comm& comm, const Network& network, const GeneralModel& model,
                            const Progress& progress) {
  refuse_rates(model);
  const Unknowns unknowns(comm, network.graph, model);
  Lagrangian function(network, model, unknowns);
  Vector x = unknowns.constant(starting_state(comm, network, model, {}, 1, false));
  const SolveReport report = find_minimum(function, x, progress);
  return {{unknowns.state(x)}, {function.standing(0)}, 0, report};
}

NetworkPath gradient_flow(const Comm& comm, const Network& network, const GeneralModel& model,
                          const PathSettings& settings) {
  refuse_rates(model);
  require_times(settings.times);
  if (!(settings.friction > 0 && std::isfinite(settings.friction)))
    throw InputError("the friction must be positive");
  if (!(settings.tolerance >= 1e-9 && settings.tolerance < 1))
    throw InputError("the tolerance must be from 1e-9 to 1");
  const Unknowns unknowns(comm, network.graph, model);
  Lagrangian function(network, model, unknowns);
  Vector x = unknowns.constant(starting_state(comm, network, model, settings.initial, 1, true));
  MultiplierMethod method(function, x);
  NetworkPath path{{}, {function.standing(0)}};
  std::ranges::fill(path.history[0].multipliers, NAN);

  const double end = settings.times.back();
  double time = 0, step = end / 100;
  for (const double stop : settings.times) {
    while (time < stop) {
      settings.progress(time / end);
      const bool lands = time + 1.05 * step >= stop;
      const double taken = lands ? stop - time : step;
      Vector trial = x;
      const std::vector<Lagrangian::Row> rows = function.rows;
      const double error = try_step(function, method, settings, time, taken, trial) / settings.tolerance;
      step = taken * std::clamp(0.85 * std::pow(error, -0.25), 0.1, 5.0);
      if (error <= 1) {
        time = lands ? stop : time + taken;
        x = std::move(trial);
        path.history.push_back(function.standing(0));
        ++path.report.iterations;
        continue;
      }
      function.rows = rows;
      if (step > 1e-13 * std::max(time, 1e-10 * end)) continue;
      path.report.shortfall = fmt::format("no step from t = {} meets the tolerance", time);
      path.states.push_back(unknowns.state(x));
      return path;
    }
    path.states.push_back(unknowns.state(x));
  }
  return path;
}

NetworkPath least_cost_path(const Comm& comm, const Network& network, const GeneralModel& model,
                            const PathSettings& settings) {
  require_times(settings.times);
  if (settings.steps < 1) throw InputError("a path needs at least one step, not {}", settings.steps);
  const double horizon = settings.times.back(),
               arcs = 4.0 * network.graph.edge_count() * settings.steps / comm.size();
  if (arcs * all_arguments.size() * 2 > PETSC_MAX_INT / comm.size())
    throw InputError("{} steps on {} edges are more than this PETSc can number", settings.steps,
                     network.graph.edge_count());
  require_memory(comm, 400 * arcs, "the path");

  Unknowns unknowns(comm, network.graph, model, settings.steps, horizon);
  Vector x = unknowns.constant(starting_state(comm, network, model, settings.initial, horizon, true));
  for (std::size_t i = 0; i < x.size(); i += unknowns.levels) unknowns.lower[i] = unknowns.upper[i] = x[i];
  Lagrangian function(network, model, unknowns);
  NetworkPath path{.states = {}, .history = {}, .report = find_minimum(function, x, settings.progress)};
  path.total_cost = function.cost();
  path.history.push_back(function.standing(0));
  for (int point = 1; point < std::ssize(unknowns.points); point += 2)
    path.history.push_back(function.standing(point));
  for (const double time : settings.times) path.states.push_back(unknowns.state(x, time));
  return path;
}

}  // namespace equipart
