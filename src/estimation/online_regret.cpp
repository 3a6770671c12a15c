#include "equipart/estimation/online_regret.hpp"

#include <cmath>

namespace equipart {

double expected_cost(const Field& density, const Model& model, const Field& resource) {
  return appraise(density, model, resource, std::vector<double>(model.constraints.size())).cost;
}

Regret::Regret(const Grid& grid, const EventStream& stream, const Model& model, AllocateOptions options)
    : stream_(stream), model_(model), options_(std::move(options)), seen_(grid.measure()) {}

Field Regret::spikes(double after, double until) const {
  Field result(seen_.shared_measure());
  for (const EventStream::Arrival& arrival : stream_.between(after, until)) {
    if (const auto site = arrival.landing.site)
      result[*site] += arrival.weight / *result.measure().weights(*site);
  }
  return result;
}

/// Cells without events may leave a model without an optimum, which is no reason to end the run.
double Regret::least_loss() const {
  Field density = seen_.clone();
  try {
    const double weight = normalize(density);
    const Allocation best = allocate(density, model_, options_);
    return best.report.converged() ? weight * best.appraisal.cost : NAN;
  } catch (const InputError&) {
    return NAN;
  }
}

void Regret::charge(double time, const Field& resource) {
  const Field arrived = spikes(time_, time);
  for (const EventStream::Arrival& arrival : stream_.between(std::exchange(time_, time), time))
    events_ += arrival.landing.is_inside ? 1 : 0;
  loss_ += expected_cost(arrived, model_, resource);
  std::ranges::transform(seen_, arrived, seen_.begin(), std::plus());
  least_loss_ = least_loss();
}

void Regret::keep(Archive& archive) {
  archive.scalars("regret", events_, time_, loss_, least_loss_);
  if (archive.is_loading()) seen_ = spikes(0, time_);
}

}  // namespace equipart
