#include "learning/change_of_basis.hpp"

namespace equipart::learning {
namespace {

class BasisLearner : public Learner {
 public:
  BasisLearner(const Samples& samples, const FitOptions& options, std::vector<Rows> folds, Scaling scaling,
               FeatureBasis basis)
      : Learner(std::move(scaling)),
        basis_(std::move(basis)),
        projected_(project_samples(samples, scaling_, basis_)),
        inner_(direct_learner(projected_, options, std::move(folds), Features::as_given)) {}

  void leave_out(int fold) override { inner_->leave_out(fold); }

  Solution solve(const Regulariser& regulariser) override {
    Solution solution = inner_->solve(regulariser);
    Coefficients whole(scaling_.means.size());
    for (std::size_t k = 0; k < basis_.vectors.size(); ++k)
      add_multiple(whole, solution.coefficients[k] / basis_.scales[k], basis_.vectors[k]);
    whole.back() = solution.coefficients.back();
    solution.coefficients = std::move(whole);
    return solution;
  }

  Performance score(const Coefficients& coefficients, int fold) const override {
    Coefficients projected(basis_.vectors.size() + 1, coefficients.back());
    for (std::size_t k = 0; k < basis_.vectors.size(); ++k)
      projected[k] = dot(basis_.vectors[k], coefficients) * basis_.scales[k];
    return inner_->score(projected, fold);
  }

  /// The length of the gradient is the same in any basis, and at least its largest entry.
  double ample_l1() const override {
    return inner_->ample_l1() * std::sqrt(static_cast<double>(basis_.vectors.size()));
  }
  std::vector<int> collinear() const override { return basis_.collinear; }

 private:
  FeatureBasis basis_;
  Samples projected_;
  std::unique_ptr<Learner> inner_;
};

}  // namespace

Samples project_samples(const Samples& samples, const Scaling& scaling, const FeatureBasis& basis) {
  Buffer<double> values(samples.size() * (basis.vectors.size() + 1));
  double* next = values.data();
  for (int row = 0; row < samples.size(); ++row) {
    const std::vector<double> z = standardise_row(samples, scaling, row);
    for (std::size_t k = 0; k < basis.vectors.size(); ++k)
      *next++ = dot(z, basis.vectors[k]) / basis.scales[k];
    *next++ = samples.target(row);
  }
  return {samples.comm(), static_cast<int>(basis.vectors.size()), samples.size(), std::move(values)};
}

std::vector<double> standardise_row(const Samples& samples, const Scaling& scaling, int row) {
  std::vector<double> values(samples.features());
  for (int j = 0; j < samples.features(); ++j)
    values[j] = (samples[row][j] - scaling.means[j]) * scaling.factor(j);
  return values;
}

std::unique_ptr<Learner> make_basis_learner(const Samples& samples, const FitOptions& options,
                                            std::vector<Rows> folds, Scaling scaling, FeatureBasis basis) {
  return std::make_unique<BasisLearner>(samples, options, std::move(folds), std::move(scaling),
                                        std::move(basis));
}

}  // namespace equipart::learning
