#include "allocation/global_search.hpp"

#include <cmath>

namespace equipart {

GlobalSiteSolver::GlobalSiteSolver(const Measure& measure, const Model& model, double scale)
    : measure_(measure),
      model_(model),
      local_(measure, model, scale),
      program_(measure, SiteTerms(model), {SiteTerms(model).loss + SiteTerms(model).price}),
      probes_(list_probes(measure, model, list_model_terms(model), scale, 2)),
      switches_(list_switches(measure, model, scale)) {}

Interval GlobalSiteSolver::find_smooth_range(std::size_t site, double resource) const {
  Interval range{model_.lower[site], model_.upper[site]};
  const auto next = std::ranges::upper_bound(switches_, resource, {}, &FeatureScan::Switch::after);
  if (next != switches_.begin()) range.low = std::max(range.low, std::prev(next)->after);
  if (next != switches_.end()) range.high = std::min(range.high, std::max(next->before, resource));
  return {std::min(range.low, range.high), range.high};
}

Model GlobalSiteSolver::confine_between_switches(const Field& resource) const {
  Model confined = model_;
  if (switches_.empty()) return confined;
  Field lower(resource.shared_measure()), upper(resource.shared_measure());
  for (std::size_t site = 0; site < resource.size(); ++site) {
    const Interval range = find_smooth_range(site, resource[site]);
    lower[site] = range.low;
    upper[site] = range.high;
  }
  confined.lower = std::move(lower);
  confined.upper = std::move(upper);
  return confined;
}

bool GlobalSiteSolver::minimise_locally(std::size_t first, int count, const double* density,
                                        Batch& resource) {
  if (!switches_.empty()) {
    for (int i = 0; i < count; ++i) {
      const Interval range = find_smooth_range(first + i, resource[i]);
      smooth_ranges_[0][i] = range.low;
      smooth_ranges_[1][i] = range.high;
    }
    local_.override_bounds(smooth_ranges_);
  }
  return local_.minimise(first, count, density, Spring::none(), resource);
}

const double* GlobalSiteSolver::lagrangian(const Batch& resource, int count) {
  program_.evaluate(resource.data(), count, 0, 1);
  return program_.output(0);
}

GlobalSiteSolver::Dips GlobalSiteSolver::scan(std::size_t first, int count) {
  const double *lower = model_.lower.batch(first), *upper = model_.upper.batch(first);
  Dips dips{};
  Batch place{}, last_place{}, last_value;
  std::array<bool, batch_size> falling;
  for (Batch& values : dips.values) values.fill(INFINITY);
  last_value.fill(INFINITY);
  falling.fill(true);
  const auto note_dip = [&](int i) {
    const int worse = dips.values[0][i] > dips.values[1][i] ? 0 : 1;
    if (!falling[i] || !(last_value[i] < dips.values[worse][i])) return;
    dips.places[worse][i] = last_place[i];
    dips.values[worse][i] = last_value[i];
  };
  for (const double probe : probes_) {
    for (int i = 0; i < count; ++i) place[i] = std::min(std::max(probe, lower[i]), upper[i]);
    const double* values = lagrangian(place, count);
    for (int i = 0; i < count; ++i) {
      if (std::isnan(values[i]) || values[i] == last_value[i]) continue;
      if (values[i] > last_value[i]) note_dip(i);
      falling[i] = values[i] < last_value[i];
      last_place[i] = place[i];
      last_value[i] = values[i];
    }
  }
  for (int i = 0; i < count; ++i) {
    note_dip(i);
    if (dips.values[0][i] == INFINITY) dips.places[0][i] = dips.places[1][i];
  }
  return dips;
}

Spending GlobalSiteSolver::respond(std::span<const double> multipliers, const Field* density,
                                   Field& resource) {
  local_.set_multipliers(multipliers);
  program_.set_multipliers(multipliers);
  SpendingSum sum(multipliers.size());
  long double least = 0;
  for_each_batch(measure_.size(), [&](std::size_t first, int count) {
    const double* p = density != nullptr ? density->data() + first : nullptr;
    program_.move_to(first, count);
    p != nullptr ? program_.bind_density(p) : program_.set_density(0);

    Dips dips = scan(first, count);
    for (const int dip : {0, 1}) {
      Batch polished = dips.places[dip];
      minimise_locally(first, count, p, polished);
      const double* values = lagrangian(polished, count);
      for (int i = 0; i < count; ++i) {
        if (!(values[i] < dips.values[dip][i])) continue;
        dips.places[dip][i] = polished[i];
        dips.values[dip][i] = values[i];
      }
    }
    Batch best{};
    for (int i = 0; i < count; ++i) {
      const int dip = dips.values[0][i] < dips.values[1][i] ? 0 : 1;
      best[i] = dips.places[dip][i];
      least += measure_.weights(first)[i] * dips.values[dip][i];
    }
    if (!minimise_locally(first, count, p, best)) sum.mark_unbounded();
    std::copy_n(best.begin(), count, resource.data() + first);
    local_.add_spending(first, count, best, sum);
  });

  dual_value_ = measure_.comm().sum(static_cast<double>(least));
  for (std::size_t j = 0; j < multipliers.size(); ++j)
    dual_value_ -= multipliers[j] * model_.constraints[j].budget;
  return sum.total(measure_.comm());
}

}  // namespace equipart
