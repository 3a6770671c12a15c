#include "allocation/feasibility.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "allocation/global_search.hpp"
#include "allocation/thinning.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr double relative_roundoff = 1e-10;

void refuse_on(const Field& sites, const Model& model, std::span<const double> multipliers, double scale,
               bool needs_room) {
  GlobalSiteSolver solver(sites.measure(), model, scale);
  Field resource(sites.shared_measure());
  const std::size_t count = model.constraints.size();
  // The least that sum w_j (int f_j - K_j) can be, if that is clearly positive.
  const auto shortfall = [&](std::span<const double> weights) -> std::optional<double> {
    solver.respond(weights, nullptr, resource);
    double size = 0;
    for (std::size_t j = 0; j < count; ++j) size += std::abs(weights[j] * model.constraints[j].budget);
    return solver.dual_value() > (needs_room ? -1 : 1) * (relative_roundoff * size + 1e-90)
               ? std::optional(solver.dual_value())
               : std::nullopt;
  };

  for (std::size_t j = 0; j < count; ++j) {
    const Constraint& constraint = model.constraints[j];
    for (const double sign : {1.0, -1.0}) {
      if (constraint.relation == (sign > 0 ? Relation::at_least : Relation::at_most)) continue;
      std::vector<double> weights(count);
      weights[j] = sign;
      if (const auto gap = shortfall(weights)) {
        throw InputError("\"{}\" {}: within the bounds on S, that integral is at {} {:.9g}", constraint.text,
                         needs_room ? "leaves no room for an optimum" : "is infeasible",
                         sign > 0 ? "least" : "most", constraint.budget + sign * *gap);
      }
    }
  }
  if (multipliers.size() > 1 && shortfall(multipliers)) {
    std::vector<std::string> involved;
    for (std::size_t j = 0; j < count; ++j) {
      if (multipliers[j] != 0) involved.push_back(model.constraints[j].text);
    }
    throw InputError("\"{}\" are infeasible together, within the bounds on S",
                     fmt::join(involved, "\" and \""));
  }
}

}  // namespace

void refuse_if_infeasible(const Field& density, const Model& model, std::span<const double> multipliers,
                          double scale) {
  const auto small = collapsed(density, model);
  refuse_on(small ? small->density : density, small ? small->model : model, multipliers, scale, false);
}

void refuse_if_no_room(const Field& density, const Model& model, double scale) {
  refuse_on(density, model, {}, scale, true);
}

}  // namespace equipart
