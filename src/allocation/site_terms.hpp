#pragma once

#include <span>

#include "equipart/model/model.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {

/// The terms of one site's Lagrangian, phi(S) = p L(S) + sum lambda_j f_j(S), as formulas in S, p, the
/// multipliers and the coordinates.
struct SiteTerms {
  explicit SiteTerms(const Model& model);

  /// The slope, the curvature, and then the kinks.
  std::vector<Formula> for_newton() const;

  Formula loss;                           ///< p L, which is 0 where p is, even if L is infinite
  Formula loss_slope;                     ///< p L'
  Formula price;                          ///< sum lambda_j f_j
  Formula price_slope;                    ///< sum lambda_j f_j'
  Formula slope;                          ///< phi'
  Formula curvature;                      ///< phi''
  Formula slope_size;                     ///< |p L'| + sum |lambda_j f_j'|
  std::vector<Formula> integrands;        ///< f_j
  std::vector<Formula> integrand_slopes;  ///< f_j'
  std::vector<Formula> kinks;             ///< values of S at which phi' may jump
};

Formula density_variable();
Formula multiplier_variable(std::size_t constraint);

/// Evaluates formulas made of SiteTerms. Its outputs are `leading`, then each f_j, then each f_j'.
class TermProgram : public SiteProgram {
 public:
  TermProgram(const Measure& measure, const SiteTerms& terms, const std::vector<Formula>& leading);

  void set_multipliers(std::span<const double> multipliers);
  void bind_density(const double* density) { bind(1, density); }
  void set_density(double density) { set(1, density); }

  /// Evaluates the leading outputs from `first` up to `last` at these values of S.
  void evaluate(const double* resource, int count, int first, int last) {
    bind(0, resource);
    run(count, first, last);
  }
  /// Evaluates each f_j and f_j'.
  void evaluate_constraints(const double* resource, int count) {
    evaluate(resource, count, leading_, leading_ + 2 * constraints_);
  }
  const double* integrand(int j) const { return output(leading_ + j); }
  const double* integrand_slope(int j) const { return output(leading_ + constraints_ + j); }

 private:
  int leading_;
  int constraints_;
};

/// How far to either side of a kink at S its two slopes are taken.
template <class Number>
inline Number kink_offset(Number resource) {
  return 1e-14 * (resource < 0 ? -resource : resource) + 1e-200;
}

}  // namespace equipart
