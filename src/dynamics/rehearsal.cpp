#include "dynamics/rehearsal.hpp"

#include <cmath>

#include "allocation/multipliers.hpp"
#include "allocation/starting_point.hpp"
#include "space/integration.hpp"

namespace equipart {
namespace {

constexpr std::int64_t sample_sites = 4096;

}  // namespace

std::vector<const Field*> addresses(const std::vector<Field>& fields) {
  std::vector<const Field*> found(fields.size());
  std::ranges::transform(fields, found.begin(), [](const Field& field) { return &field; });
  return found;
}

std::vector<Constraint> at_every_step(const Model& model, const TimeMesh& mesh) {
  std::vector<Constraint> all;
  for (int n = 0; n < mesh.steps(); ++n) all.append_range(model.constraints);
  return all;
}

std::vector<double> MultiplierPath::at(double time) const {
  const std::size_t m = weighted.size() / mesh.steps();
  const auto [end, fraction] = mesh.locate(time);
  const auto value = [&](int n, std::size_t j) { return weighted[(n - 1) * m + j] / mesh.shares[n]; };
  std::vector<double> values(m);
  for (std::size_t j = 0; j < m; ++j)
    values[j] = std::lerp(value(std::max(end - 1, 1), j), value(end, j), fraction);
  return values;
}

std::vector<double> MultiplierPath::weighted_on(const TimeMesh& other) const {
  std::vector<double> values;
  for (int n = 1; n <= other.steps(); ++n) {
    for (const double multiplier : at(other.times[n])) values.push_back(multiplier * other.shares[n]);
  }
  return values;
}

Rehearsal::Rehearsal(Setting& setting, const Field& start)
    : setting_(setting),
      stride_(std::max<std::int64_t>(start.measure().global_size() / sample_sites, 1)),
      start_(thinned(start, setting.model(), stride_)) {
  // Its budgets are what its own start spends.
  const std::vector<double> none(start_.model.constraints.size());
  const Appraisal whole = setting.appraise(0, start, none),
                  part = appraise(start_.density, start_.model, start_.density, none);
  std::vector<double> guess = none;
  const Allocation* optimum = setting.optimum_if_any(0);
  for (std::size_t j = 0; j < none.size(); ++j) {
    Constraint& constraint = start_.model.constraints[j];
    constraint.budget += part.spent[j] - whole.spent[j];
    if (optimum != nullptr && constraint.relation == Relation::equal) guess[j] = optimum->multipliers[j];
  }
  multipliers_ = {TimeMesh::even(1, 1), guess};
  if (setting.density_changes())
    sensitivity_ = scales_at(setting.density(0), setting.model(), start).slope / setting.scale();
}

void Rehearsal::take_mesh(const TimeMesh& mesh) {
  mesh_ = mesh;
  const auto subsample = [&](const Field& density) {
    return thinned(density, setting_.model(), stride_).density;
  };
  densities_ = integrate_densities(setting_, mesh, subsample, sensitivity_);
}

std::vector<double> Rehearsal::response_at(const std::vector<double>& multipliers) {
  start_paths();
  return paths_->respond(multipliers, true).response;
}

void Rehearsal::solve(const TimeMesh& mesh) {
  take_mesh(mesh);
  start_paths();
  const auto respond = [&](const std::vector<double>& trial) { return paths_->respond(trial, true); };
  multipliers_ = {mesh, search_multipliers(at_every_step(start_.model, mesh), respond,
                                           multipliers_.weighted_on(mesh), {1e-9, 300})
                            .multipliers};
}

std::vector<double> Rehearsal::needs() {
  const std::vector<Field>& levels = paths_->levels();
  std::vector<double> bends(mesh_.times.size()), needs(mesh_.steps());
  for (int n = 1; n < mesh_.steps(); ++n) {
    const double before = mesh_.length(n), after = mesh_.length(n + 1), floor = setting_.floor();
    const auto bend = [=](auto a, auto b, auto c) {
      return ((c - b) / after - (b - a) / before) / (simd::abs(b) + floor);
    };
    bends[n] = root_mean_square(bend, levels[n - 1], levels[n], levels[n + 1]) * 2 / (before + after);
  }
  const double least_rate = (setting_.density_changes() ? 64 : 16) / mesh_.times.back();
  for (int n = 1; n <= mesh_.steps(); ++n) {
    const double rate = std::sqrt(std::max(bends[n - 1], bends[n]) / (8 * setting_.options().tolerance));
    needs[n - 1] =
        std::max(mesh_.length(n) * std::max(rate, least_rate), densities_.subdivision_counts[n - 1]);
  }
  return needs;
}

void Rehearsal::start_paths() {
  paths_.emplace(start_.model, mesh_, start_.density, addresses(densities_.fields), setting_.kinetics(),
                 setting_.scale());
}

}  // namespace equipart
