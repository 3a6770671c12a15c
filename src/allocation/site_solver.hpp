#pragma once

#include "allocation/bracket.hpp"
#include "allocation/spending.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// A spring that adds stiffness (S - anchor)^2 / 2 to each site's Lagrangian. With the stiffness k / h, the
/// minimum is an implicit step of the gradient flow. Both are given for one batch.
struct Spring {
  const double* anchor;
  const double* stiffness;

  static Spring none();
};

/// The loss may be infinite on a bound, so a move from `from` towards `to` goes at most 7/8 of the way there.
inline simd::Doubles part_way_to_bounds(simd::Doubles to, simd::Doubles from, simd::Doubles lower,
                                        simd::Doubles upper) {
  return simd::clamp(to, 0.875 * lower + 0.125 * from, 0.875 * upper + 0.125 * from);
}

/// Whether S is on a bound, and `heading` points out of it.
inline auto presses_on_bound(simd::Doubles heading, simd::Doubles s, simd::Doubles lower,
                             simd::Doubles upper) {
  return ((heading < 0) & (s <= lower)) | ((heading > 0) & (s >= upper));
}

/// Minimises each site's Lagrangian phi(S) between its bounds, for any formulas, a batch at a time.
/// It finds the local minimum that lies downhill from the start.
class SiteSolver {
 public:
  struct Effort {
    /// A site is done when a Newton step is under this share of its S, which leaves an error near the square
    /// of it.
    double tolerance;
    /// Plain Newton steps, taken by the whole batch, before the sites still open are taken aside.
    int sweeps;
  };

  /// `scale` is a typical size of S.
  SiteSolver(const Measure& measure, const Model& model, double scale, Effort effort = {1e-7, 6});

  void set_multipliers(std::span<const double> multipliers) { program_.set_multipliers(multipliers); }

  /// Makes `minimise` use these bounds, which are given for one batch, instead of the model's.
  void override_bounds(const std::array<Batch, 2>& bounds) { bounds_override_ = &bounds; }

  /// Takes `resource` from its start to the minimum, for `count` sites from `first`. A null `density` stands
  /// for 0. False if a site has no minimum; that site keeps a finite value.
  bool minimise(std::size_t first, int count, const double* density, const Spring& spring, Batch& resource);

  /// Adds what the batch that was just minimised spends.
  void add_spending(std::size_t first, int count, const Batch& resource, SpendingSum& sum);

  /// Then: 1 / phi'' at its sites, or 0 on a bound or a kink; and f_j'.
  const double* give() const { return give_.data(); }
  const double* integrand_slope(int j) const { return program_.integrand_slope(j); }

  /// Collective. Minimises at all sites, in place. `anchor` may be null if `stiffness` is 0.
  Spending respond(std::span<const double> multipliers, const Field* density, const Field* anchor,
                   double stiffness, Field& resource);

 private:
  void narrow_at_kinks(int count, const Spring& spring);
  int newton_sweep(int count, const Spring& spring, Batch& resource);
  bool finish_stragglers(int count, const Spring& spring, Batch& resource);

  const Measure& measure_;
  const Model& model_;
  double scale_;
  Effort effort_;
  int kinks_;
  TermProgram program_, stragglers_;
  const std::array<Batch, 2>* bounds_override_ = nullptr;
  const double* lower_ = nullptr;
  const double* upper_ = nullptr;
  Batch narrowed_lower_{}, narrowed_upper_{}, give_{}, open_{};
  std::array<Bracket, batch_size> brackets_;

  SiteSolver(const Measure& measure, const Model& model, const SiteTerms& terms, double scale, Effort effort);
};

}  // namespace equipart
