#include "allocation/multipliers.hpp"

#include <cmath>
#include <optional>

#include "numerics/cholesky.hpp"

namespace equipart {
namespace {

using Vector = std::vector<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// +1 or -1 for the sign that the multiplier must have; 0 if it may have either.
double required_sign(const Constraint& constraint) {
  if (constraint.relation == Relation::equal) return 0;
  return constraint.relation == Relation::at_most ? 1 : -1;
}

class Search {
 public:
  Search(const std::vector<Constraint>& constraints, const Respond& respond, const SearchLimits& limits)
      : constraints_(constraints), respond_(respond), limits_(limits), count_(constraints.size()) {}

  MultiplierSearch run(Vector guess) {
    visit(std::move(guess));
    state_.is_stuck = !state_.spending.bounded;
    for (int step = 0; step < limits_.steps && !state_.is_stuck && !finished(); ++step)
      state_.is_stuck = !search_along(newton_direction()) || !state_.spending.bounded;
    if (state_.spending.bounded) {
      state_.correction = newton_direction();
      const double step = std::min(1.0, longest_step(state_.correction));
      for (double& change : state_.correction) change *= step;
    }
    return state_;
  }

 private:
  bool finished() const { return state_.violation <= limits_.tolerance || state_.passes >= limits_.passes; }
  double gradient(std::size_t j) const { return state_.spending.spent[j] - constraints_[j].budget; }
  double response(std::size_t j, std::size_t k) const { return state_.spending.response[j * count_ + k]; }

  double violation(std::size_t j) const {
    const double amount =
        state_.multipliers[j] != 0 ? std::abs(gradient(j)) : constraints_[j].excess(state_.spending.spent[j]);
    return amount == 0 ? 0 : amount / std::max(std::abs(constraints_[j].budget), state_.spending.size[j]);
  }

  void visit(Vector multipliers) {
    for (std::size_t j = 0; j < count_; ++j) {
      if (multipliers[j] * required_sign(constraints_[j]) < 0) multipliers[j] = 0;
    }
    state_.multipliers = std::move(multipliers);
    state_.spending = respond_(state_.multipliers);
    ++state_.passes;
    state_.violation = state_.spending.bounded ? 0 : infinity;
    for (std::size_t j = 0; j < count_ && state_.spending.bounded; ++j) {
      state_.violation = std::max(state_.violation, violation(j));
    }
  }

  /// Newton's step for the listed multipliers. One that no site responds to moves by its own size.
  Vector step_for(const std::vector<std::size_t>& free) const {
    Vector direction(count_), matrix, right_side;
    std::vector<std::size_t> felt;
    for (const std::size_t j : free) {
      if (response(j, j) > 0) {
        felt.push_back(j);
      } else if (violation(j) > limits_.tolerance) {
        const double size = j < limits_.sizes.size() && limits_.sizes[j] > 0 ? limits_.sizes[j] : 1;
        direction[j] =
            std::copysign(state_.multipliers[j] != 0 ? state_.multipliers[j] / 2 : size, gradient(j));
      }
    }
    for (const std::size_t j : felt) {
      // A budget that is met to rounding must not push along a direction in which the response is singular.
      right_side.push_back(violation(j) < 1e-15 && state_.multipliers[j] != 0 ? 0 : gradient(j));
      for (const std::size_t k : felt) matrix.push_back(response(j, k));
    }
    const Vector step = solve_semidefinite(std::move(matrix), std::move(right_side));
    for (std::size_t i = 0; i < felt.size(); ++i) direction[felt[i]] = step[i];
    return direction;
  }

  /// A slack inequality stays out of the step, and so does one at zero that the step would give the wrong
  /// sign.
  Vector newton_direction() const {
    const auto would_leave = [&](std::size_t j, double change) {
      return state_.multipliers[j] == 0 && change * required_sign(constraints_[j]) < 0;
    };
    std::vector<std::size_t> free;
    for (std::size_t j = 0; j < count_; ++j) {
      if (!would_leave(j, gradient(j))) free.push_back(j);
    }
    for (;;) {
      Vector direction = step_for(free);
      if (std::erase_if(free, [&](std::size_t j) { return would_leave(j, direction[j]); }) == 0)
        return direction;
    }
  }

  double slope_along(const Vector& direction) const {
    if (!state_.spending.bounded) return -infinity;
    double slope = 0;
    for (std::size_t j = 0; j < count_; ++j) slope += direction[j] * gradient(j);
    return slope;
  }

  /// The step at which the multiplier of an inequality first reaches zero.
  double longest_step(const Vector& direction) const {
    double longest = infinity;
    for (std::size_t j = 0; j < count_; ++j) {
      if (direction[j] * required_sign(constraints_[j]) < 0) {
        longest = std::min(longest, -state_.multipliers[j] / direction[j] * (1 + 1e-15));
      }
    }
    return longest;
  }

  /// Moves to where the dual's slope has fallen by half. It compares slopes and never values, which would
  /// lose half their digits near the top. False if there is no such point, as at a jump.
  bool search_along(const Vector& direction) {
    const Vector start = state_.multipliers;
    const double first_slope = slope_along(direction);
    if (!(first_slope > 0)) return false;
    // A lone multiplier that cannot reach zero may have to fall by many decades, so it then moves
    // geometrically.
    const bool lone = std::ranges::count(direction, 0.0) + 1 == std::ssize(direction);
    bool geometric = false;
    const auto point = [&](double step) {
      Vector multipliers = start;
      for (std::size_t j = 0; j < count_; ++j) {
        const double change = step * direction[j];
        if (change != 0)
          multipliers[j] = geometric ? start[j] * std::exp(change / start[j]) : start[j] + change;
      }
      return multipliers;
    };
    const auto reaches_zero = [&] {
      for (std::size_t j = 0; j < count_; ++j) {
        if (start[j] != 0 && start[j] * state_.multipliers[j] <= 0) return true;
      }
      return false;
    };

    double longest = longest_step(direction), low = 0, high = infinity, low_slope = first_slope,
           high_slope = 0;
    for (double step = std::min(1.0, longest), leap = 4;;) {
      visit(point(step));
      const double slope = slope_along(direction);
      if (finished() || std::abs(slope) <= first_slope / 2 || (step == longest && slope >= 0)) return true;
      if (lone && !geometric && !state_.spending.bounded && reaches_zero()) {
        geometric = true;
        longest = infinity;
        low = 0;
        low_slope = first_slope;
        step = 1;
        for (std::size_t j = 0; j < count_; ++j) {
          if (direction[j] != 0) step = std::min(1.0, 4 * std::abs(start[j] / direction[j]));
        }
        continue;
      }
      (slope > 0 ? low : high) = step;
      (slope > 0 ? low_slope : high_slope) = slope;
      if (high == infinity) {
        step = std::min(step * leap, longest);
        if (step > 1e40) return false;
      } else if (low == 0 && high_slope < -leap * first_slope) {
        step = high / leap;
      } else if (low > 0 && high > 4 * low) {
        step = std::sqrt(low * high);
      } else {
        step = low + (high - low) * std::clamp(low_slope / (low_slope - high_slope), 0.25, 0.75);
      }
      leap = std::min(2 * leap, 1e3);
      const bool underflows =
          geometric && std::ranges::count(point(step), 0.0) > std::ranges::count(start, 0.0);
      if (high != infinity && !underflows && (point(step) == point(low) || point(step) == point(high)))
        return false;
    }
  }

  const std::vector<Constraint>& constraints_;
  const Respond& respond_;
  const SearchLimits& limits_;
  std::size_t count_;
  MultiplierSearch state_;
};

}  // namespace

MultiplierSearch search_multipliers(const std::vector<Constraint>& constraints, const Respond& respond,
                                    Vector guess, const SearchLimits& limits) {
  return Search(constraints, respond, limits).run(std::move(guess));
}

}  // namespace equipart
