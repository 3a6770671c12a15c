#include "equipart/forest/annealed.hpp"

#include "equipart/forest/census.hpp"
#include "forest/stand_map.hpp"
#include "forest/theory.hpp"

namespace equipart {

/// The forest as an Annealable. Empty but on rank 0.
class AnnealedForest::Work {
 public:
  /// The bits of a site's state.
  enum : int { has_tree = 1, best_has_tree = 2, is_changed = 4 };

  Work(const Grid& grid, const Field& density) : lattice(Lattice::on_root(grid, density, 24)), map_(lattice) {
    lattice.make_sums_exact();
  }

  double energy() const { return energy_; }
  double trees() const { return trees_; }

  double propose(Random& random) {
    const int kind = random.below(16);
    if (kind > 1 && !breaks_.empty()) {
      listed_ = random.below(breaks_.size());
      const int site = breaks_[listed_], stand = map_.label_beside(site, random);
      change_ = map_.replanting(site, stand != StandMap::bare ? stand : unused_.back());
    } else {
      const int site = random.below(lattice.size());
      if (map_.label(site) < 0) return NAN;
      change_ = map_.replanting(site, kind == 0 ? StandMap::bare : unused_.back());
    }
    return change_.cost;
  }

  void accept() {
    const bool was_break = map_.label(change_.site) == StandMap::bare;
    if (was_break) breaks_[listed_] = breaks_.back(), breaks_.pop_back();
    if (change_.label == unused_.back()) take_unused();
    for (const int tree : change_.fellings()) {
      const int stand = std::exchange(map_.label(tree), StandMap::bare);
      map_.stands[stand] -= map_.tally(tree);
      if (map_.stands[stand].size == 0) unused_.push_back(stand);
      if (tree != change_.site || change_.label == StandMap::bare) breaks_.push_back(tree);
      toggle(tree);
    }
    if (change_.label != StandMap::bare) {
      map_.stands[map_.label(change_.site) = change_.label] += map_.tally(change_.site);
      toggle(change_.site);
    }
    energy_ += change_.cost;
  }

  void keep_as_best() {
    for (const int site : changed_)
      state(site) = (state(site) & has_tree) != 0 ? has_tree | best_has_tree : 0;
    changed_.clear();
  }

  /// Labels each stand anew, so that those that have come apart count apart. All that later steps depend on
  /// then follows from the states.
  void survey() {
    map_.stands.clear();
    breaks_.clear();
    changed_.clear();
    for (int site = 0; site < lattice.size(); ++site) {
      if (map_.label(site) == StandMap::wall) continue;
      map_.label(site) = StandMap::bare;
      state(site) &= ~is_changed;
      if ((state(site) & has_tree) == 0) breaks_.push_back(site);
      if (state(site) == has_tree || state(site) == best_has_tree) note_change(site);
    }
    energy_ = trees_ = 0;
    for (int site = 0; site < lattice.size(); ++site) {
      if (!is_unlabelled(site)) continue;
      const Tally stand = flood(site, static_cast<int>(map_.stands.size()));
      map_.stands.push_back(stand);
      energy_ -= stand.survivors();
      trees_ += stand.size;
    }
    unused_ = {0};
    take_unused();
  }

  Lattice lattice;
  Block<int> states;

 private:
  int& state(int site) { return states.data()[site]; }
  bool is_unlabelled(int site) { return (state(site) & has_tree) != 0 && map_.label(site) == StandMap::bare; }

  void note_change(int site) {
    if ((state(site) & is_changed) == 0) changed_.push_back(site);
    state(site) |= is_changed;
  }
  void toggle(int site) {
    state(site) ^= has_tree;
    note_change(site);
  }

  void take_unused() {
    unused_.pop_back();
    if (!unused_.empty()) return;
    unused_.push_back(static_cast<int>(map_.stands.size()));
    map_.stands.emplace_back();
  }

  /// Labels a stand, a row of trees at a time.
  Tally flood(int start, int stand) {
    Tally found;
    for (std::vector<int> seeds{start}; !seeds.empty();) {
      int site = seeds.back();
      seeds.pop_back();
      while (is_unlabelled(site) && is_unlabelled(site - 1)) --site;
      for (const int first = site; is_unlabelled(site); ++site) {
        map_.label(site) = stand;
        found += map_.tally(site);
        for (const int step : lattice.steps().subspan(2)) {
          if (is_unlabelled(site + step) && (site == first || !is_unlabelled(site + step - 1)))
            seeds.push_back(site + step);
        }
      }
    }
    return found;
  }

  StandMap map_;
  std::vector<int> breaks_, changed_;  // the second since the best forest
  std::vector<int> unused_;            // labels; never empty
  StandMap::Change change_{};
  std::size_t listed_ = 0;  // where in breaks_ its site is
  double energy_ = 0, trees_ = 0;
};

AnnealOptions forest_annealing(const Grid& grid) {
  constexpr double steps_a_break = 4000;
  const auto sites = static_cast<double>(grid.measure()->global_size());
  const double breaks = sites * theory::break_density(grid.dimension(), 1 / sites);
  return {.schedule = geometric_cooling(0.7, 0.005), .steps = std::llround(steps_a_break * breaks)};
}

AnnealedForest::AnnealedForest(const Grid& grid, const Field& density, const Field& start,
                               const AnnealOptions& options)
    : grid_(grid), work_(std::make_unique<Work>(grid, density)), annealer_(options) {
  require_forest(start);
  work_->states = work_->lattice.gather(grid, start);
  // Each stage begins with a pass over the lattice, and ends with a chance to save.
  const std::int64_t sites = grid.measure()->global_size();
  stage_ = std::max(sites / 2, std::min<std::int64_t>(options.steps / 200 + 1, 1 << 22));
}

AnnealedForest::~AnnealedForest() = default;

bool AnnealedForest::advance() {
  const bool is_last = grid_.comm().any(annealer_.has_ended());
  if (grid_.comm().is_root()) {
    work_->survey();
    const auto sites = static_cast<double>(grid_.measure()->global_size());
    densities_.push_back(work_->trees() / sites);
    yields_.push_back(-work_->energy() / sites);
    annealer_.advance(*work_, stage_);
  }
  return !is_last;
}

double AnnealedForest::share_done() const { return grid_.comm().max(annealer_.share_done()); }

void AnnealedForest::keep(Archive& archive) {
  Annealer::Course& course = annealer_.course();
  archive.scalars("annealing", course.step, course.last_hope, course.best_energy);
  archive.numbers("trail_density", densities_);
  archive.numbers("trail_yield", yields_);
  Field states = archive.is_loading() ? Field() : Lattice::scatter(grid_, work_->states);
  archive.field("trees_now_and_best", states);
  if (archive.is_loading()) work_->states = work_->lattice.gather(grid_, states);
}

ForestDesign AnnealedForest::design() const {
  ForestDesign best{Lattice::scatter(grid_, work_->states), {}};
  for (double& state : best.trees) state = (static_cast<int>(state) & Work::best_has_tree) != 0 ? 1 : 0;
  for (std::size_t stage = 0; stage < yields_.size(); ++stage)
    best.trail.push_back({densities_[stage], yields_[stage]});
  grid_.comm().broadcast(best.trail);
  return best;
}

}  // namespace equipart
