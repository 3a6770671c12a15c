#pragma once

#include <vector>

#include "allocation/site_terms.hpp"

namespace equipart {

/// What all sites spend when each minimises its Lagrangian at given multipliers.
struct Spending {
  bool bounded = true;             ///< false if some site has no minimum; the rest then means nothing
  std::vector<double> spent{};     ///< int f_j
  std::vector<double> size{};      ///< int |f_j|, the scale of its rounding
  std::vector<double> response{};  ///< -d spent_j / d lambda_k = int f_j' f_k' / phi'', by rows
};

/// Completes a symmetric matrix that is stored by rows.
void mirror_lower_triangle(std::span<double> matrix, std::size_t size);

/// Adds up a Spending, batch by batch.
class SpendingSum {
 public:
  explicit SpendingSum(std::size_t constraints);

  /// `program` has evaluated its constraints. `give` is 1 / phi'', or 0 at a site that is on a bound or a
  /// kink.
  void add(const TermProgram& program, const double* weights, const double* give, int count);
  /// The same for given values of each f_j, and of each f_j'.
  void add(std::span<const double* const> integrands, std::span<const double* const> slopes,
           const double* weights, const double* give, int count);

  /// For kernels that do their own sums. k is at most j.
  void add_spent(int j, double spent, double size) {
    sums_[j] += spent;
    sums_[constraints_ + j] += size;
  }
  void add_response(int j, int k, double response) { sums_[(2 + j) * constraints_ + k] += response; }

  void mark_unbounded() { sums_.back() = 1; }
  bool bounded() const { return sums_.back() == 0; }

  /// Collective.
  Spending total(const Comm& comm) const;

 private:
  int constraints_;
  std::vector<long double> sums_;  // spent, size, response, and whether any site is unbounded
  std::vector<const double*> integrands_, slopes_;
};

}  // namespace equipart
