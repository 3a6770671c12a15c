#pragma once

#include <functional>
#include <limits>

#include "allocation/spending.hpp"

namespace equipart {

/// Collective. Lets every site respond to the multipliers, and adds up what they spend.
using Respond = std::function<Spending(const std::vector<double>& multipliers)>;

struct SearchLimits {
  double tolerance = 1e-11;  ///< of a budget, relative
  int passes = 120;
  /// A likely size for each multiplier. It sets the first step of one that no site responds to.
  std::vector<double> sizes{};
  int steps = std::numeric_limits<int>::max();  ///< of Newton's method, each with its line search
};

struct MultiplierSearch {
  std::vector<double> multipliers;  ///< those that the sites last responded to
  Spending spending{};
  /// The largest relative amount by which a budget is broken, or left unspent at a multiplier that is not
  /// zero.
  double violation = std::numeric_limits<double>::infinity();
  int passes = 0;
  std::vector<double> correction{};  ///< the Newton step from here, which was not taken
  bool is_stuck = false;             ///< whether more steps would be of no use
};

/// Collective. Finds multipliers at which the sites' responses meet the constraints. This is Newton's method
/// on the concave dual function, whose gradient is spent - budget, with a line search, and with the
/// multiplier of an inequality kept to its own sign. It stops short where the response jumps, or the budgets
/// cannot be met.
MultiplierSearch search_multipliers(const std::vector<Constraint>& constraints, const Respond& respond,
                                    std::vector<double> guess, const SearchLimits& limits);

}  // namespace equipart
