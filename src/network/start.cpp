#include "network/start.hpp"

#include <numeric>

#include "network/multiplier_method.hpp"
#include "network/requirements.hpp"

namespace equipart {
namespace {

using Vector = Lagrangian::Vector;

/// At rest, where a budget over the horizon is spent evenly.
GeneralModel at_one_time(GeneralModel model, double horizon) {
  std::erase_if(model.constraints, [](const NetworkConstraint& constraint) {
    return reads_any(constraint, [](const Argument& one) { return one.is_rate; });
  });
  for (NetworkConstraint& constraint : model.constraints) {
    if (std::exchange(constraint.over_horizon, false)) constraint.budget /= horizon;
  }
  return model;
}

/// Strictly between the bounds, and `height` above the lower one if the upper one is far.
double raised(double lower, double upper, double height) {
  if (!std::isfinite(lower)) return std::min(height, upper);
  return lower + (std::isfinite(upper) ? height * (upper - lower) / (height + upper - lower) : height);
}

/// Each constraint in turn sets one height for the resources that it reads.
Vector scaled_to_budgets(Lagrangian& function) {
  const Unknowns& unknowns = function.unknowns;
  Vector x(unknowns.size());
  const auto excess_at = [&](const std::array<double, 2>& log_heights, const Lagrangian::Row* row) {
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] = raised(unknowns.lower[i], unknowns.upper[i],
                    std::exp(log_heights[static_cast<int>(unknowns.part_of(i))]));
    function.move_to(x);
    return row != nullptr ? row->excess : 0;
  };
  std::array<double, 2> heights{};
  for (const bool equalities : {false, true}) {
    for (const Lagrangian::Row& row : function.rows) {
      if (row.is_inequality() == equalities) continue;
      const auto with = [&](double height) {
        std::array both = heights;
        for (const Part part : {Part::nodes, Part::edges}) {
          if (reads_any(*row.constraint, [&](const Argument& one) { return one.lies_on == part; }))
            both[static_cast<int>(part)] = height;
        }
        return both;
      };
      double low = -40, high = 40;
      const double at_low = excess_at(with(low), &row);
      if (!(at_low * excess_at(with(high), &row) < 0)) continue;
      for (int halving = 0; halving < 52; ++halving) {
        const double middle = std::midpoint(low, high);
        (excess_at(with(middle), &row) * at_low > 0 ? low : high) = middle;
      }
      heights = with(low);
    }
  }
  excess_at(heights, nullptr);
  return x;
}

void require_met(Lagrangian& function, const Vector& x) {
  function.move_to(x);
  for (const Lagrangian::Row& row : function.rows) {
    const double spent = function.standing(0).spent[row.formula - 1];
    if (!((row.is_inequality() ? row.excess : std::abs(row.excess)) <=
          1e-7 * (row.target != 0 ? std::abs(row.target) : 1)))
      throw InputError("the start misses \"{}\": its sum is {}", row.constraint->text, spent);
  }
}

}  // namespace

Resources starting_state(const Comm& comm, const Network& network, const GeneralModel& model,
                         const Resources& given, double horizon, bool must_be_feasible) {
  GeneralModel held = model;
  for (const Part part : {Part::nodes, Part::edges}) {
    const Vector& values = part == Part::nodes ? given.nodes : given.edges;
    Limits& limits = part == Part::nodes ? held.nodes : held.edges;
    if (values.empty()) continue;
    require_each(values, count_of(network.graph, part), "the start", finite_value);
    for (std::size_t site = 0; site < values.size(); ++site) {
      if (values[site] < limits.lower_at(site) || values[site] > limits.upper_at(site))
        throw InputError("the start is {} where the bounds are {} and {}", values[site],
                         limits.lower_at(site), limits.upper_at(site));
    }
    limits = {values, values};
  }
  Unknowns unknowns(comm, network.graph, held);
  const GeneralModel resting = at_one_time(held, horizon);
  Lagrangian budgets(network, resting, unknowns);
  Vector x = scaled_to_budgets(budgets);
  if (!must_be_feasible) return unknowns.state(x);

  std::erase_if(held.constraints,
                [](const NetworkConstraint& constraint) { return constraint.over_horizon; });
  const GeneralModel instant = at_one_time(held, horizon);
  Lagrangian distance(network, instant, unknowns);
  distance.cost_weight = 0;
  distance.stiffness = 1;
  distance.anchor = x;
  MultiplierMethod(distance, x).minimise(x, 1e-10);
  require_met(distance, x);
  return unknowns.state(x);
}

}  // namespace equipart
