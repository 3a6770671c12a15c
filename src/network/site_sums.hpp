#pragma once

#include "network/arguments.hpp"
#include "network/sparse.hpp"
#include "network/unknowns.hpp"

namespace equipart {

/// Formulas, each summed over the nodes or over the edges at each time point, with their derivatives. Their
/// arguments are y = B x, so a gradient is B^T g and a Hessian B^T H B, where g and H are local to a site.
///
/// A `Table` has an entry for each time point and formula, with the formula running fastest. Every method is
/// collective, and adds this rank's part to its last argument.
class SiteSums {
 public:
  using Table = std::vector<double>;
  using Vector = std::vector<double>;

  /// Throws InputError if an attribute that is read has no value somewhere.
  SiteSums(const Network& network, const Unknowns& unknowns, Part part, const std::vector<Formula>& formulas);

  /// What follows is taken at x, with `time` added to that of each point.
  void move_to(const Vector& x, double time);
  void add_values(Table& sums);
  /// Of the sums, with these weights.
  void add_gradient(const Table& weights, Vector& gradient);

  /// Keeps the Hessian of the weighted sums, and the gradient of each, for the three methods below.
  void linearise(const Table& weights);
  /// The diagonal, and the entries that join each level to the next, without the terms that join two
  /// arguments.
  void add_bands(std::array<Vector, 2>& bands);
  /// How the sums but the first change along a direction.
  void add_slopes(const Vector& direction, Table& slopes);
  /// The Hessian times that direction, plus the gradients with these weights.
  void add_product(const Table& weights, Vector& product);

 private:
  struct Layout;
  SiteSums(const Unknowns& unknowns, Layout layout);

  template <class Visit>
  void run(const Table& weights, int first_output, int outputs, Visit visit);
  /// Where the values of the sites start, in an array that has `rows` of them for each point.
  std::size_t row(int point, int rows, int index) const { return (1UZ * point * rows + index) * sites_; }
  void add_transposed(const SparseMap& map, Vector& sum);

  const Unknowns& unknowns_;
  std::size_t sites_;
  int arguments_, formulas_, points_;
  std::vector<std::array<int, 2>> gradients_kept_;  // formula and argument
  std::vector<std::array<int, 2>> hessian_kept_;    // two arguments
  std::vector<Buffer<double>> attributes_;
  Program program_;
  SparseMap gather_;
  std::array<SparseMap, 2> bands_;
  double time_ = 0;
  Buffer<double> y_, along_, work_, linear_;
  Vector scattered_;
};

}  // namespace equipart
