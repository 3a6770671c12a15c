#include "learning/principal_axes.hpp"

#include <algorithm>

#include "equipart/numerics/random.hpp"
#include "learning/change_of_basis.hpp"
#include "learning/gram.hpp"

namespace equipart::learning {
namespace {

/// The root mean square that data of 15 significant digits leave in a combination of the standardised
/// features that should be 0.
double estimate_rounding_noise(std::span<const double> combination, const Scaling& scaling) {
  double variance = 0;
  for (int j = 0; j < std::ssize(combination); ++j)
    variance += combination[j] * combination[j] * (1 + std::pow(scaling.means[j] * scaling.factor(j), 2));
  return std::min(1e-14 * std::sqrt(variance), 1e-11 * l2_norm(combination));
}

/// Diagonalises the leading part of `matrix` by cyclic Jacobi rotations, and applies them to `vectors`. Small
/// eigenvalues of a graded matrix keep their relative accuracy.
void diagonalise_by_jacobi(Square& matrix, std::vector<std::vector<double>>& vectors) {
  const int size = static_cast<int>(vectors.size());
  bool has_rotated = true;
  for (int sweep = 0; sweep < 40 && std::exchange(has_rotated, false); ++sweep) {
    for (int p = 0; p < size; ++p) {
      for (int q = p + 1; q < size; ++q) {
        const double off_diagonal = matrix[p][q];
        if (std::abs(off_diagonal) <= 1e-14 * std::sqrt(std::abs(matrix[p][p] * matrix[q][q])) + 1e-60)
          continue;
        has_rotated = true;
        const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * off_diagonal),
                     tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::hypot(1.0, ratio)),
                     cosine = 1 / std::hypot(1.0, tangent), sine = tangent * cosine;
        const auto rotate = [=](double& a, double& b) {
          b = sine * std::exchange(a, cosine * a - sine * b) + cosine * b;
        };
        for (int k = 0; k < size; ++k) rotate(matrix[p][k], matrix[q][k]);
        for (int k = 0; k < size; ++k) rotate(matrix[k][p], matrix[k][q]);
        matrix[p][q] = matrix[q][p] = 0;
        for (std::size_t k = 0; k < vectors[p].size(); ++k) rotate(vectors[p][k], vectors[q][k]);
      }
    }
  }
}

/// Collective. The right singular vectors of the standardised rows, with the deviations along them as scales.
/// The first round leaves eigenvalues under 1e-16 mixed. The second takes the Gram matrix of the rotated
/// rows, in which they are no longer lost to cancellation.
FeatureBasis find_principal_axes(const Samples& samples, const Scaling& scaling) {
  FeatureBasis basis;
  for (int j = 0; j < samples.features(); ++j) {
    if (scaling.deviations[j] > 0) basis.vectors.emplace_back(samples.features())[j] = 1;
  }
  const int size = static_cast<int>(basis.vectors.size());
  Square covariance;
  for (int round = 0; round < 2; ++round) {
    basis.scales.assign(size, 1);
    const Samples rotated = project_samples(samples, scaling, basis);
    covariance = gram_of(rotated, scaling_of(rotated).means, all_rows(rotated));
    if (samples.comm().is_root()) diagonalise_by_jacobi(covariance, basis.vectors);
    for (std::vector<double>& vector : basis.vectors) samples.comm().broadcast(vector);
  }
  for (int k = 0; k < size; ++k)
    basis.scales[k] = std::sqrt(std::max(covariance[k][k], 0.0) / static_cast<double>(samples.global_size()));
  samples.comm().broadcast(basis.scales);
  return basis;
}

/// The last feature of each vector of the null space, once these are in echelon form.
std::vector<int> list_dependent_features(std::vector<std::vector<double>> null_vectors, int feature_count) {
  std::vector<int> features;
  for (int j = feature_count - 1; j >= 0 && !null_vectors.empty(); --j) {
    const auto get_entry = [j](const std::vector<double>& vector) {
      return std::abs(vector[j]) / l2_norm(vector);
    };
    std::ranges::iter_swap(std::ranges::max_element(null_vectors, {}, get_entry),
                           std::prev(null_vectors.end()));
    if (get_entry(null_vectors.back()) < 1e-4) continue;
    const std::vector<double> pivot = std::move(null_vectors.back());
    null_vectors.pop_back();
    for (std::vector<double>& vector : null_vectors) add_multiple(vector, -vector[j] / pivot[j], pivot);
    features.insert(features.begin(), j);
  }
  return features;
}

}  // namespace

bool has_nearly_collinear_feature(const Samples& samples, const std::vector<int>& suspects) {
  const Scaling scaling = scaling_of(samples);
  const Rows rows = all_rows(samples);
  const auto count = static_cast<double>(samples.global_size());
  const Square hessian = standardised(gram_of(samples, scaling.means, rows), scaling, 1 / count);
  Factor factor;
  for (int j = 0; j < hessian.size(); ++j) {
    if (hessian[j][j] > 0 && !std::ranges::contains(suspects, j)) factor.append(hessian, 0, j);
  }

  // One random combination of the suspects stands for them all. Its regression on the others is refined
  // iteratively, with residuals from the rows.
  Coefficients combination(samples.width());
  for (Random random(1); const int j : suspects) combination[j] = 1 + random.uniform();
  for (double last_residual = INFINITY;;) {
    const std::vector<double> residuals = scores_of(samples, scaling.model(combination), rows);
    const double residual = std::sqrt(samples.comm().sum(dot(residuals, residuals)) / count);
    const double noise = estimate_rounding_noise(std::span(combination).first(samples.features()), scaling);
    if (samples.comm().any(residual <= noise)) return false;
    if (!(residual < std::exchange(last_residual, residual) / 2)) return true;
    std::vector<double> gradient(samples.width()), right_side;
    add_rows(samples, scaling, rows, residuals, gradient, false);
    samples.comm().reduce(std::span(gradient), MPI_SUM);
    for (const int j : factor.members()) right_side.push_back(gradient[j] / count);
    const std::vector<double> step = factor.solve(right_side);
    for (std::size_t n = 0; n < step.size(); ++n) combination[factor.members()[n]] -= step[n];
    samples.comm().broadcast(combination);
  }
}

std::unique_ptr<Learner> make_principal_axes_learner(const Samples& samples, const FitOptions& options) {
  Scaling scaling = scaling_of(samples);
  FeatureBasis axes = find_principal_axes(samples, scaling), basis;
  std::vector<std::vector<double>> null_vectors;
  for (std::size_t k = 0; k < axes.vectors.size(); ++k) {
    const bool is_null =
        samples.comm().any(axes.scales[k] <= estimate_rounding_noise(axes.vectors[k], scaling));
    (is_null ? null_vectors : basis.vectors).push_back(std::move(axes.vectors[k]));
    if (!is_null) basis.scales.push_back(options.regulariser.is_absent() ? axes.scales[k] : 1);
  }
  basis.collinear = list_dependent_features(std::move(null_vectors), samples.features());
  samples.comm().broadcast(basis.collinear);
  return make_basis_learner(samples, options, {all_rows(samples)}, std::move(scaling), std::move(basis));
}

}  // namespace equipart::learning
