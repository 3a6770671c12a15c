#pragma once

#include "dynamics/setting.hpp"
#include "equipart/space/archive.hpp"

namespace equipart {

/// The path from the start that has the least int int |dS/dt|^alpha / alpha + p L, up to the horizon.
///
/// It is found by Newton's method on the multipliers of all times at once. Their dense Jacobian comes from a
/// thinned sample of the sites, which also rehearses the solve and grades the steps. Every method that is not
/// const is collective.
class LeastCost {
 public:
  /// It and `improve` throw InputError if the path would not fit in memory, or needs too many steps.
  explicit LeastCost(Setting& setting);
  LeastCost(const LeastCost&) = delete;
  LeastCost& operator=(const LeastCost&) = delete;
  ~LeastCost();

  /// Takes one step of the search. False if that is over.
  bool improve();
  /// Nothing once it is over.
  std::optional<double> share_done() const;
  void keep(Archive& archive);

  /// Writes S at a time, which is the start until there is a path, and returns the multipliers.
  std::vector<double> at(double time, Field& resource);

  // Once the search is over:

  /// The times between which the path is linear.
  const std::vector<double>& knots() const;
  double total_cost();
  const std::string& shortfall() const { return shortfall_; }

 private:
  struct Search;
  void conclude();

  Setting& setting_;
  Field start_;
  std::unique_ptr<Search> search_;
  bool over_ = false;
  std::string shortfall_;
};

}  // namespace equipart
