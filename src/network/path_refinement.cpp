#include <cmath>

#include "equipart/network/general.hpp"

namespace equipart {
namespace {

/// The trapezoid rule is of second order, so the error of `fine` is a third of its difference from `coarse`.
bool is_path_resolved(const NetworkPath& coarse, const NetworkPath& fine) {
  constexpr double cost_tolerance = 1e-3, state_tolerance = 1e-2;
  double max_difference = 0, max_resource = 0, max_cost = 0;
  for (std::size_t time = 0; time < fine.states.size(); ++time) {
    for (const auto part : {&Resources::nodes, &Resources::edges}) {
      const std::vector<double>&values = fine.states[time].*part, &coarse_values = coarse.states[time].*part;
      for (std::size_t site = 0; site < values.size(); ++site) {
        max_difference = std::max(max_difference, std::abs(values[site] - coarse_values[site]));
        max_resource = std::max(max_resource, std::abs(values[site]));
      }
    }
  }
  // Where costs of both signs cancel, the total is no scale for its own error.
  for (const Standing& standing : fine.history) max_cost = std::max(max_cost, std::abs(standing.cost));
  const double cost_scale = std::max(std::abs(fine.total_cost), 0.01 * max_cost * fine.history.back().time);
  return max_difference <= 3 * state_tolerance * max_resource &&
         std::abs(fine.total_cost - coarse.total_cost) <= 3 * cost_tolerance * cost_scale;
}

}  // namespace

NetworkPath refine_least_cost_path(const Comm& comm, const Network& network, const GeneralModel& model,
                                   PathSettings settings) {
  constexpr int max_steps = 1024;
  settings.steps = std::max(settings.steps / 2, 1);
  for (NetworkPath coarse = least_cost_path(comm, network, model, settings);;) {
    settings.steps *= 2;
    NetworkPath fine = least_cost_path(comm, network, model, settings);
    if (!fine.report.converged() || !comm.any(!is_path_resolved(coarse, fine))) return fine;
    if (settings.steps >= max_steps) {
      fine.report.shortfall =
          fmt::format("{} steps do not resolve the path; set network.steps higher", settings.steps);
      return fine;
    }
    coarse = std::move(fine);
  }
}

}  // namespace equipart
