#include "equipart/facility/placement.hpp"

#include <cmath>

#include "facility/levels.hpp"
#include "facility/relocation.hpp"

namespace equipart::facility {
namespace {

constexpr int passes_per_step = 30, most_passes_per_level = 3000, passes_when_open = 4,
              passes_when_closed = 9;
constexpr double relocation_tolerance = 7e-4, least_gain = 2e-3;  // shares of the cost

Options valid(const Surface& surface, Options options) {
  if (options.power != 1 && options.power != 2)
    throw InputError("the power is {}, but must be 1 or 2", options.power);
  if (options.count < (options.existing.empty() ? 1 : 0) || options.count > Options::most_facilities)
    throw InputError("the count is {}, but must be from 1 to {}, or 0 to score existing facilities",
                     options.count, Options::most_facilities);
  if (const double exponent = options.seed_exponent.value_or(0); !(exponent >= 0 && exponent <= 1))
    throw InputError("the seeds' exponent is {}, but must be from 0 to 1", exponent);
  if (!(options.tolerance.value_or(0) >= 0))
    throw InputError("the tolerance is {}, and must not be negative", *options.tolerance);
  if (!(surface.diameter() > 1e-60 && surface.diameter() < 1e60))
    throw InputError("the grid is {:g} across; choose units in which that is from 1e-60 to 1e60",
                     surface.diameter());
  return options;
}

}  // namespace

/// Seeds on the coarsest copy of the demand, relocates there, and then descends on each finer copy in turn.
class Placement::Search {
 public:
  template <class Source>
  Search(const Grid& grid, Surface surface, const Source& source, Options options)
      : surface_(std::move(surface)),
        options_(valid(surface_, std::move(options))),
        levels_(grid, surface_, source, options_),
        problem_{{grid.comm(), surface_, options_.power, levels_.total_weight},
                 Region(grid, surface_, options_.is_confined),
                 options_.existing.size()},
        facilities_(options_.count + std::ssize(options_.existing)),
        level_(options_.count > 0 ? static_cast<int>(levels_.tiles.size()) - 1 : -1),
        batch_(options_.relocates ? first_batch() : 0) {
    sites_.reserve(problem_.fixed + levels_.seeds.size());
    for (const Place& site : options_.existing) sites_.push_back(surface_.to_space(site));
    for (const Place& seed : levels_.seeds) sites_.push_back(problem_.region.nearest_to(seed));
    grid.comm().broadcast(std::span(sites_));  // rounding may differ between processors
    // Those seeds go that the existing facilities make needless.
    close_least_useful(problem_, *levels_.tiles.back(), sites_, facilities_);
  }

  bool advance() {
    if (level_ < 0) return false;
    if (has_settled_ && batch_ > 0) {
      relocate();
    } else {
      settle();
    }
    return level_ >= 0;
  }

  double share_done() const {
    const auto levels = static_cast<double>(levels_.tiles.size());
    if (batch_ > 0) return 0.5 * rounds_ / (rounds_ + 10.0);
    return 1 - 0.5 * (level_ + passes_per_step / (passes_per_step + 1.0 * level_passes_)) / levels;
  }

  void keep(Archive& archive) {
    std::vector<double> flat;
    for (const Place& site : sites_) flat.append_range(site);
    archive.numbers("sites", flat);
    for (std::size_t n = 0; n < 3 * sites_.size(); ++n) sites_[n / 3][n % 3] = flat.at(n);
    archive.scalars("search", level_, level_passes_, passes_, has_settled_, batch_, rounds_, failures_,
                    cost_);
  }

  Plan plan() const {
    Plan plan{.sites = options_.existing};
    for (std::size_t n = problem_.fixed; n < sites_.size(); ++n)
      plan.sites.push_back(surface_.to_coordinates(sites_[n]));
    // The way back from the globe blurs the last digits of the point that a facility sits on.
    for (std::size_t n = problem_.fixed; n < sites_.size() && surface_.is_globe(); ++n) {
      for (double& coordinate : plan.sites[n]) coordinate = std::round(coordinate * 1e11) / 1e11;
    }
    std::sort(plan.sites.begin() + std::ssize(options_.existing), plan.sites.end());
    problem_.metric.comm.broadcast(std::span(plan.sites));  // rounding may change their order
    std::vector<Place> sites = plan.sites;
    for (Place& site : sites) site = surface_.to_space(site);

    const Census census = census_of(problem_.metric, *levels_.tiles.front(), sites);
    double total = 0;
    for (const Census::Sums& sums : census.sums) total += sums.weight;
    for (std::size_t n = 0; n < sites.size(); ++n) {
      const auto [weight, distance, square] = census.sums[n];
      plan.populations.push_back(weight * levels_.weight_unit);
      plan.mean_distances.push_back(weight > 0 ? distance / weight : NAN);
      plan.max_distances.push_back(weight > 0 ? census.furthest[n].score : NAN);
      plan.mean_distance += distance / total;
      plan.cost += (options_.power == 1 ? distance : square) / total;
    }
    plan.report.iterations = passes_;
    if (options_.count > 0 && !has_settled_)
      plan.report.shortfall = fmt::format("the cost was still falling after {} passes", passes_);
    return plan;
  }

 private:
  const Tiles& tiles() const { return *levels_.tiles[level_]; }
  std::int64_t first_batch() const {
    return std::max(options_.count / 10, std::min<std::int64_t>(options_.count, 3));
  }

  /// A pass has to gain in proportion to its work.
  double tolerance() const {
    if (batch_ > 0) return relocation_tolerance;
    const double own = std::min(3e-10 * static_cast<double>(tiles().global_size()), 2e-4);
    return level_ == 0 ? options_.tolerance.value_or(own) : own;
  }

  void settle() {
    const Descent descent = descend(problem_, tiles(), sites_, tolerance(), passes_per_step);
    passes_ += descent.passes;
    level_passes_ += descent.passes;
    cost_ = descent.cost;
    const bool has_moved = descent.has_idlers && employ_idlers(problem_, tiles(), sites_);
    has_settled_ = descent.has_settled && !has_moved;
    const bool gives_up = level_passes_ >= most_passes_per_level;
    if (gives_up) batch_ = 0;
    if ((has_settled_ || gives_up) && batch_ == 0) --level_, level_passes_ = 0;
  }

  /// Tries to move a batch of facilities, and makes the next batch smaller if that does not pay.
  void relocate() {
    std::vector<Place> trial = sites_;
    Random random(options_.seed, ++rounds_);
    // Among few facilities, the least useful is mostly the one just opened. So one is also closed blindly.
    const bool is_blind = batch_ == 1 && rounds_ % 3 != 0 && facilities_ > 1 && facilities_ <= 40;
    if (is_blind) trial.erase(trial.end() - 1 - random.below(options_.count));
    open_where_needed(problem_, tiles(), trial, batch_, random);
    if (std::ssize(trial) < facilities_) trial = sites_;
    passes_ += descend(problem_, tiles(), trial, tolerance(), passes_when_open).passes;
    close_least_useful(problem_, tiles(), trial, facilities_);
    const Descent descent =
        descend(problem_, tiles(), trial, tolerance(), is_blind ? passes_per_step : passes_when_closed);
    passes_ += descent.passes;
    if (descent.cost >= cost_ * (1 - least_gain)) ++failures_, batch_ = (batch_ + 1) / 2;
    if (descent.cost < cost_) cost_ = descent.cost, sites_ = std::move(trial);
    // Cheap rounds may fail more often.
    const double patience = std::clamp(6e4 / static_cast<double>(tiles().global_size()), 2.0, 30.0);
    if (failures_ >= patience || cost_ == 0) batch_ = 0;
  }

  Surface surface_;
  Options options_;
  Levels levels_;
  Problem problem_;
  std::int64_t facilities_;

  std::vector<Place> sites_;
  int level_, level_passes_ = 0, passes_ = 0;
  bool has_settled_ = false;
  std::int64_t batch_;  // 0 once relocation has ended
  int rounds_ = 0, failures_ = 0;
  double cost_ = 0;
};

Placement::Placement(const Grid& grid, const Surface& surface, const Field& density, Options options)
    : search_(std::make_unique<Search>(grid, surface, density, std::move(options))) {}

Placement::Placement(const Grid& grid, const Surface& surface, const Demand& demand, Options options)
    : search_(std::make_unique<Search>(grid, surface, demand, std::move(options))) {}

Placement::~Placement() = default;
bool Placement::advance() { return search_->advance(); }
double Placement::share_done() const { return search_->share_done(); }
void Placement::keep(Archive& archive) { search_->keep(archive); }
Plan Placement::plan() const { return search_->plan(); }

}  // namespace equipart::facility
