#include "dynamics/least_cost.hpp"

#include <cmath>
#include <numeric>

#include "allocation/appraiser.hpp"
#include "allocation/convexity.hpp"
#include "allocation/multipliers.hpp"
#include "dynamics/feasible_state.hpp"
#include "dynamics/rehearsal.hpp"
#include "equipart/runtime/memory.hpp"

namespace equipart {
namespace {

constexpr int most_multipliers = 2048;  // their Jacobian is dense

void require_room(const Setting& setting, double steps) {
  const std::size_t most = most_multipliers / std::max<std::size_t>(setting.model().constraints.size(), 1);
  const char* remedy =
      setting.options().steps ? "" : " or more; raise the tolerance, or give the number of steps";
  if (!(steps >= 1 && steps <= static_cast<double>(most)))
    throw InputError(
        "a least-cost path with these constraints may have from 1 to {} steps, but this one needs {:.0f}{}",
        most, steps, remedy);
  const double fields = (setting.density_changes() ? 2 : 1) * (steps + 1) + 10;
  require_memory(setting.measure().comm(),
                 fields * sizeof(double) * static_cast<double>(setting.measure().size()),
                 fmt::format("a least-cost path of {:.0f} steps", steps));
}

/// Solves the rehearsal on the mesh that the path will use.
void choose_mesh(const Setting& setting, Rehearsal& rehearsal) {
  const double horizon = *setting.options().horizon;
  if (const auto steps = setting.options().steps) return rehearsal.solve(TimeMesh::even(horizon, *steps));
  rehearsal.solve(TimeMesh::trapezoid(TimeMesh::even(horizon, setting.density_changes() ? 64 : 16).times));
  for (int round = 0; round < 16; ++round) {
    const std::vector<double> needs = rehearsal.needs();
    const double needed = std::ceil(std::accumulate(needs.begin(), needs.end(), 0.0));
    const auto steps = static_cast<double>(needs.size());
    if (std::ranges::max(needs) <= 1.3 && steps <= 1.3 * needed) break;
    // A coarse mesh overstates the need, so it grows by degrees.
    const double count = std::min(needed, 3 * steps);
    require_room(setting, count);
    rehearsal.solve(rehearsal.multipliers().mesh.regraded(needs, static_cast<int>(count)));
  }
}

std::string shortfall_of(const Setting& setting, const MultiplierSearch& found,
                         const MultiplierPath& multipliers) {
  if (!found.spending.bounded)
    return "the least-cost path of some site was not found; the cost may have no least value";
  if (found.violation > 1e-10)
    return fmt::format("the least-cost path misses a budget by {:.2g} of its size", found.violation);
  // Each term is convex at all times if it is so at the least and at the greatest of its multipliers.
  std::vector<double> least = multipliers.at(0), greatest = least;
  for (const double time : multipliers.mesh.times) {
    std::ranges::transform(least, multipliers.at(time), least.begin(),
                           [](double a, double b) { return std::min(a, b); });
    std::ranges::transform(greatest, multipliers.at(time), greatest.begin(),
                           [](double a, double b) { return std::max(a, b); });
  }
  const auto convex_at = [&](const std::vector<double>& values) {
    return is_convex(setting.measure(), setting.model(), values, setting.scale());
  };
  if (setting.power_law() || (convex_at(least) && convex_at(greatest))) return {};
  return "the problem is not convex, so this path is only the best of those near it";
}

double total_cost_of(Setting& setting, const MultiplierPath& multipliers, const std::vector<Field>& levels,
                     const std::vector<Field>& densities) {
  const TimeMesh& mesh = multipliers.mesh;
  double total = 0;
  for (int n = 0; n <= mesh.steps(); ++n) {
    if (n > 0)
      total +=
          mesh.length(n) * transport_between(setting.kinetics(), levels[n - 1], levels[n], mesh.length(n));
    if (mesh.shares[n] == 0) continue;
    total += mesh.shares[n] * appraise(densities.empty() ? setting.density(0) : densities[n], setting.model(),
                                       setting.power_law(), levels[n], multipliers.at(mesh.times[n]))
                                  .cost;
  }
  return total;
}

}  // namespace

struct LeastCost::Search {
  Search(Setting& setting, const Field& start) : rehearsal(setting, start) {}

  void make_paths(Setting& setting, const Field& start) {
    const TimeMesh& mesh = multipliers.mesh;
    require_room(setting, mesh.steps());
    if (setting.density_changes()) densities = integrate_densities(setting, mesh, &Field::clone).fields;
    paths.emplace(setting.model(), mesh, start,
                  densities.empty() ? std::vector{&setting.density(0)} : addresses(densities),
                  setting.kinetics(), setting.scale());
    rehearsal.take_mesh(mesh);
  }

  Rehearsal rehearsal;
  MultiplierPath multipliers;
  std::vector<Field> densities;
  std::optional<SitePaths> paths;
  MultiplierSearch found;  // but for its response
  int passes = 0;
};

LeastCost::LeastCost(Setting& setting)
    : setting_(setting), start_(setting.start().clone()), search_(std::make_unique<Search>(setting, start_)) {
  if (setting.options().horizon == 0.0) throw InputError("a least-cost path needs a last time above 0");
  if (setting.options().steps) require_room(setting, *setting.options().steps);
}

LeastCost::~LeastCost() = default;

bool LeastCost::improve() {
  constexpr double tolerance = 5e-11;
  constexpr int most_passes = 200;
  if (over_) return false;
  const LoggedEvent event("LeastCost");
  Search& search = *search_;
  if (!search.paths) {
    choose_mesh(setting_, search.rehearsal);
    search.multipliers = search.rehearsal.multipliers();
    search.make_paths(setting_, start_);
  }

  // The sites have answered the multipliers from which each later step sets out.
  bool answered = search.passes > 0;
  const auto respond = [&](const std::vector<double>& trial) {
    search.passes += answered ? 0 : 1;
    Spending spending =
        std::exchange(answered, false) ? search.found.spending : search.paths->respond(trial, false);
    spending.response = search.rehearsal.response_at(trial);
    return spending;
  };
  const SearchLimits limits{.tolerance = tolerance, .passes = search.passes == 0 ? 1 : 40, .steps = 1};
  search.found = search_multipliers(at_every_step(setting_.model(), search.multipliers.mesh), respond,
                                    search.multipliers.weighted, limits);
  search.multipliers.weighted = search.found.multipliers;
  if (search.found.violation <= tolerance || search.found.is_stuck || search.passes >= most_passes)
    conclude();
  return true;
}

void LeastCost::conclude() {
  over_ = true;
  shortfall_ = shortfall_of(setting_, search_->found, search_->multipliers);
}

std::optional<double> LeastCost::share_done() const {
  return over_ ? std::nullopt : std::optional(1 - std::pow(0.75, search_->passes));
}

void LeastCost::keep(Archive& archive) {
  Search& search = *search_;
  archive.scalars("least_cost", over_, search.passes, search.found.violation, search.found.spending.bounded);
  if (search.passes == 0) return;
  archive.numbers("path_times", search.multipliers.mesh.times);
  archive.numbers("path_shares", search.multipliers.mesh.shares);
  archive.numbers("path_multipliers", search.multipliers.weighted);
  archive.numbers("path_spent", search.found.spending.spent);
  archive.numbers("path_spent_size", search.found.spending.size);
  if (archive.is_loading()) search.make_paths(setting_, start_);
  for (int n = 1; n <= search.multipliers.mesh.steps(); ++n)
    archive.field(fmt::format("path_{}", n), search.paths->levels()[n]);
  if (archive.is_loading() && over_) conclude();
}

std::vector<double> LeastCost::at(double time, Field& resource) {
  if (!search_->paths) {
    std::ranges::copy(start_, resource.begin());
    return std::vector<double>(setting_.model().constraints.size());
  }
  const std::vector<Field>& levels = search_->paths->levels();
  const auto [end, part] = search_->multipliers.mesh.locate(time);
  std::ranges::transform(levels[end - 1], levels[end], resource.begin(),
                         [share = part](double from, double to) { return std::lerp(from, to, share); });
  if (part > 1e-9 && part < 1 - 1e-9)
    restore_feasibility(setting_, resource);  // a chord leaves a curved budget
  return search_->multipliers.at(time);
}

const std::vector<double>& LeastCost::knots() const { return search_->multipliers.mesh.times; }

double LeastCost::total_cost() {
  return total_cost_of(setting_, search_->multipliers, search_->paths->levels(), search_->densities);
}

}  // namespace equipart
