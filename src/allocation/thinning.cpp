#include "allocation/thinning.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace equipart {

SmallProblem thinned(const Field& density, const Model& model, std::size_t stride) {
  const Measure& measure = density.measure();
  const std::size_t count = (measure.size() + stride - 1) / stride;
  std::vector<std::size_t> sites(count);
  Buffer<double> weights(count);
  std::vector<Buffer<double>> coordinates(measure.dimension());
  for (Buffer<double>& axis : coordinates) axis = Buffer<double>(count);

  double phase = 0.5;
  for (std::size_t n = 0; n < count; ++n) {
    const auto group = static_cast<double>(std::min(stride, measure.size() - n * stride));
    phase += std::numbers::phi - (phase < 2 - std::numbers::phi ? 1 : 2);
    sites[n] = n * stride + static_cast<std::size_t>(std::clamp(phase * group, 0.0, group - 1));
    weights[n] = *measure.weights(sites[n]) * group;
    for (int axis = 0; axis < measure.dimension(); ++axis)
      coordinates[axis][n] = measure.coordinate(axis, sites[n]);
  }
  const double rescale =
      measure.total() / measure.comm().sum(std::accumulate(weights.begin(), weights.end(), 0.0));
  for (double& weight : weights) weight *= rescale;

  const auto points = std::make_shared<Points>(measure.comm(), std::move(weights), std::move(coordinates));
  const auto pick = [&](const Field& field) {
    Field picked(points);
    std::ranges::transform(sites, picked.begin(), [&](std::size_t site) { return field[site]; });
    return picked;
  };
  SmallProblem small{pick(density), model};
  if (model.lower.field() != nullptr) small.model.lower = pick(*model.lower.field());
  if (model.upper.field() != nullptr) small.model.upper = pick(*model.upper.field());
  return small;
}

std::optional<SmallProblem> collapsed(const Field& density, const Model& model) {
  const auto varies = [](const Constraint& constraint) {
    return constraint.integrand.variables().size() > 1;
  };
  if (model.lower.field() != nullptr || model.upper.field() != nullptr ||
      std::ranges::any_of(model.constraints, varies)) {
    return std::nullopt;
  }
  return thinned(density, model, std::max<std::size_t>(density.size(), 1));
}

}  // namespace equipart
