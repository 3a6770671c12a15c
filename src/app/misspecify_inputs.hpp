#pragma once

#include "app/deck.hpp"
#include "equipart/assessment/unbounded.hpp"
#include "equipart/space/grid.hpp"

namespace equipart {

// All of this throws InputError, naming the key.

/// The true densities of a run: one for each value of the parameter, or just one.
class Truths {
 public:
  explicit Truths(const Deck& deck);

  bool is_raster() const;
  std::size_t size() const { return std::max<std::size_t>(values_.size(), 1); }
  const std::string& parameter() const { return parameter_; }
  /// Empty if there is no range.
  const std::vector<double>& values() const { return values_; }
  /// For messages: the key, and the value of the parameter.
  std::string describe(std::size_t n) const;

  Formula formula(std::size_t n, int dimension) const;
  /// Collective. Scaled to integrate to 1.
  Field density(std::size_t n, const Grid& grid) const;

 private:
  const Deck& deck_;
  std::string parameter_;
  std::vector<double> values_;
};

/// Whether a side of the box is infinite.
bool is_unbounded(const Deck& deck);

/// With the first of the truths.
UnboundedProblem read_unbounded_problem(const Deck& deck, const Truths& truths);

}  // namespace equipart
