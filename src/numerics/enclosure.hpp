#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "equipart/numerics/formula.hpp"

namespace equipart {

/// Bounds on the values of an expression over a box, exact to rounding. Points at which the expression is
/// NaN are left out; both bounds are NaN if no other point remains.
struct Enclosure {
  double low = 0, high = 0;
  bool is_continuous = true;  ///< false if the expression may have a jump or a pole in the box

  bool is_empty() const { return !(low <= high); }
  bool contains(double value) const { return low <= value && value <= high; }
};

/// The interval extension of `op`. It ignores the arguments that `op` does not take.
Enclosure enclose_operation(Op op, const Enclosure& a, const Enclosure& b = {}, const Enclosure& c = {});

/// Evaluates formulas in interval arithmetic. Equal subexpressions are evaluated once.
class IntervalEvaluator {
 public:
  /// `variables` must cover those of the outputs.
  IntervalEvaluator(const std::vector<Formula>& outputs, const std::vector<std::string>& variables);

  /// `box` has one enclosure for each variable.
  void evaluate(std::span<const Enclosure> box);
  /// Valid until the next evaluation.
  const Enclosure& get_output(std::size_t index) const { return registers_[outputs_[index]]; }

 private:
  struct Instruction {
    Op op;
    int target;
    std::array<int, 3> sources;
  };

  std::vector<Instruction> instructions_;
  std::vector<int> outputs_;
  std::vector<Enclosure> registers_;  // the variables come first
};

/// A point between `low` and `high`: the midpoint, or the geometric mean if the interval spans several
/// octaves. `scale` is the typical magnitude, at which an interval that ends at 0 is split first.
double choose_split_point(double low, double high, double scale);

}  // namespace equipart
