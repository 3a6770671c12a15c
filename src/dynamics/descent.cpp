#include "dynamics/descent.hpp"

#include <cmath>

#include "numerics/simd.hpp"

namespace equipart {

std::vector<Constraint> on_rates(std::vector<Constraint> constraints, std::span<const double> spent,
                                 std::span<const double> size, std::span<double> multipliers) {
  constexpr double tight = 1e-9;
  for (std::size_t j = 0; j < constraints.size(); ++j) {
    Constraint& constraint = constraints[j];
    const bool slack = constraint.relation != Relation::equal && constraint.excess(spent[j]) == 0 &&
                       std::abs(spent[j] - constraint.budget) > tight * size[j];
    constraint.budget = slack ? (constraint.relation == Relation::at_most ? 1e300 : -1e300) : 0;
    if (slack) multipliers[j] = 0;
  }
  return constraints;
}

void include_rounding_of_terms(Spending& rates, std::span<const double> multipliers, double share) {
  const std::size_t m = multipliers.size();
  for (std::size_t j = 0; j < m; ++j) {
    for (std::size_t k = 0; k < m; ++k)
      rates.size[j] += share * std::abs(rates.response[j * m + k] * multipliers[k]);
  }
}

Descent::Descent(Setting& setting, Coefficient friction)
    : Descent(setting, SiteTerms(setting.model()), std::move(friction)) {}

Descent::Descent(Setting& setting, const SiteTerms& terms, Coefficient friction)
    : setting_(setting),
      model_(setting.model()),
      friction_(std::move(friction)),
      has_kinks_(!terms.kinks.empty()),
      program_(setting.measure(), terms, {terms.slope}) {}

bool Descent::solve(double time, const Field& resource, std::vector<double>& multipliers, Field& rate) {
  const Field& density = setting_.density(time);
  drift_ = setting_.drift(time, resource);
  if (setting_.options().fixed_multipliers) {
    multipliers = setting_.optimum(time).multipliers;
    return respond(multipliers, density, resource, rate).bounded;
  }
  const Appraisal now =
      model_.has_inequality() ? setting_.appraise(time, resource, multipliers) : Appraisal{};
  const std::vector<Constraint> constraints =
      on_rates(model_.constraints, now.spent, now.spent_size, multipliers);
  const MultiplierSearch found = search_multipliers(
      constraints, [&](const auto& trial) { return respond(trial, density, resource, rate); }, multipliers,
      {});
  if (found.spending.bounded) multipliers = found.multipliers;
  return found.spending.bounded;
}

void Descent::solve_at_start(const Field& resource, std::vector<double>& multipliers, Field& rate) {
  if (solve(0, resource, multipliers, rate)) return;
  require_values(rate, "the pull on S at the start",
                 "the initial S must be one at which the loss has a finite slope",
                 [](double v) { return std::isfinite(v); });
  throw InputError("a constraint has no finite slope at the initial S");
}

Spending Descent::respond(const std::vector<double>& multipliers, const Field& density, const Field& resource,
                          Field& rate) {
  const Measure& measure = density.measure();
  const int m = static_cast<int>(multipliers.size());
  program_.set_multipliers(multipliers);
  SpendingSum sum(m);
  Batch give, beside{};
  std::vector<Batch> changes(m);  // f_j' v
  std::vector<const double*> change_of(m), slope_of(m);

  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    const double* s = resource.data() + first;
    program_.move_to(first, count);
    program_.bind_density(density.data() + first);
    if (has_kinks_) {  // takes the slopes on the side towards which S goes
      for (int i = 0; i < count; ++i) beside[i] = s[i] + kink_offset(s[i]);
      program_.evaluate(beside.data(), count, 0, 1);
      for (int i = 0; i < count; ++i)
        beside[i] = program_.output(0)[i] < 0 ? beside[i] : s[i] - kink_offset(s[i]);
    }
    const double* where = has_kinks_ ? beside.data() : s;
    program_.evaluate(where, count, 0, 1 + 2 * m);
    for (int j = 0; j < m; ++j) {
      change_of[j] = changes[j].data();
      slope_of[j] = program_.integrand_slope(j);
    }

    const double total_speed = simd::fused([&] {
      using simd::Doubles, simd::load;
      const double *lower = model_.lower.batch(first), *upper = model_.upper.batch(first);
      const double *friction = friction_.batch(first), *slopes = program_.output(0);
      return simd::sum(count, [&](int i) {
        const Doubles mobility = 1 / load(friction + i), wanted = -load(slopes + i) * mobility,
                      here = load(s + i);
        const auto stopped = wanted > 0 ? (here >= load(upper + i)) | (load(where + i) < here)
                                        : (wanted < 0) & (here <= load(lower + i));
        const Doubles v = stopped ? Doubles{} : wanted;
        simd::store(rate.data() + first + i, v);
        simd::store(&give[i], stopped ? Doubles{} : mobility);
        const Doubles change = drift_ != nullptr ? v + load(drift_->data() + first + i) : v;
        for (int j = 0; j < m; ++j)
          simd::store(&changes[j][i], change == 0 ? change : load(slope_of[j] + i) * change);
        return simd::abs(v);
      });
    });
    if (!std::isfinite(total_speed)) sum.mark_unbounded();
    sum.add(change_of, slope_of, measure.weights(first), give.data(), count);
  });

  Spending spending = sum.total(measure.comm());
  include_rounding_of_terms(spending, multipliers, 1);
  return spending;
}

}  // namespace equipart
