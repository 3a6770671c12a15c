#include "learning/row_space.hpp"

#include "learning/change_of_basis.hpp"

namespace equipart::learning {
namespace {

/// By Gram and Schmidt's method, twice over, which keeps it orthogonal to rounding.
FeatureBasis orthonormalise_rows(const Samples& samples, const Scaling& scaling) {
  const Comm& comm = samples.comm();
  FeatureBasis basis;
  for (std::int64_t index = 0; index < samples.global_size(); ++index) {
    const auto row = static_cast<int>(index - samples.global_index(0));
    const bool is_own = row >= 0 && row < samples.size();
    std::vector<double> rest =
        is_own ? standardise_row(samples, scaling, row) : std::vector<double>(samples.features());
    comm.reduce(std::span(rest), MPI_SUM);
    for (int pass = 0; pass < 2; ++pass) {
      for (const std::vector<double>& unit : basis.vectors) add_multiple(rest, -dot(rest, unit), unit);
    }
    const double length = l2_norm(rest);
    if (comm.any(length < 1e-9)) continue;
    for (double& value : rest) value /= length;
    comm.broadcast(rest);
    basis.vectors.push_back(std::move(rest));
    basis.scales.push_back(1);
  }
  return basis;
}

}  // namespace

std::unique_ptr<Learner> row_space_learner(const Samples& samples, const FitOptions& options,
                                           std::vector<Rows> folds) {
  Scaling scaling = scaling_of(samples);
  FeatureBasis basis = orthonormalise_rows(samples, scaling);
  return make_basis_learner(samples, options, std::move(folds), std::move(scaling), std::move(basis));
}

}  // namespace equipart::learning
