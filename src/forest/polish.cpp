#include "forest/polish.hpp"

#include "equipart/numerics/anneal.hpp"
#include "equipart/space/halo.hpp"

// Sites take turns by the parity of i + j + k. In a turn, breaks of one parity may be planted, which fells
// only trees of the other, so no two changes can clash. A rank also makes its neighbours' changes along its
// faces, with the same random numbers, as those may fell its trees.

namespace equipart {
namespace {

class Polisher {
 public:
  Polisher(const Grid& grid, StandMap& map, std::uint64_t seed)
      : grid_(grid), owned_(grid.owned()), map_(map), seed_(seed), gains_(map.stands.size()) {
    const Box near = owned_.grown(grid.dimension(), 1, 1) & grid.partition().whole();
    for_each_row(near, [&](int j, int k) {
      const int* labels = map.labels.at(0, j, k);
      const bool is_owned = owned_[1].contains(j) && owned_[2].contains(k);
      for (int i = near[0].begin; i < near[0].end; ++i) {
        if (labels[i] == StandMap::bare || !(is_owned && owned_[0].contains(i))) list({i, j, k});
      }
    });
  }

  /// Fells the trees that draw more fire than they are worth.
  void fell_hot_spots() {
    for (const CellRun& run : grid_.runs()) {
      const int first = map_.lattice.site(run.i.begin, run.j, run.k);
      for (int site = first; site < first + run.i.size(); ++site) {
        if (map_.label(site) < 0) continue;
        const Tally& stand = map_.stands[map_.label(site)];
        if (stand.chance + (stand.size - 1) * map_.tally(site).chance > 1) fell(site);
      }
    }
    settle();
  }

  void take_turn(int turn, double temperature) {
    constexpr int log2_draws = 2;
    exchange_halo(grid_.partition(), map_.labels, 2);
    const Random stream(seed_, turn);
    std::vector<Listed>& listed = listed_[turn % 2];
    changes_.clear();
    std::size_t kept = 0;
    for (std::size_t n = 0; n < listed.size(); ++n) {
      if (n + 8 < listed.size()) map_.fetch_around(listed[n + 8].site);
      const Listed entry = listed[kept++] = listed[n];
      if (map_.label(entry.site) != StandMap::bare) continue;
      Random random = stream.from(entry.number << log2_draws);
      const int stand = map_.label_beside(entry.site, random);
      if (stand == StandMap::bare) continue;
      const StandMap::Change change = map_.replanting(entry.site, stand);
      if (!is_accepted(change.cost, temperature, random)) continue;
      changes_.push_back(change);
      if (entry.is_owned) gains_[stand] += map_.tally(entry.site), --kept;
    }
    listed.resize(kept);
    for (const StandMap::Change& change : changes_) {
      for (const int tree : change.fellings()) fell(tree);
      map_.label(change.site) = change.label;
    }
    settle();
  }

 private:
  /// An owned break, or any site just past this rank's faces.
  struct Listed {
    std::uint64_t number;  // in the whole grid
    int site;
    bool is_owned;
  };

  void list(const Triple& cell) {
    const auto [i, j, k] = cell;
    const Triple& sizes = grid_.geometry().cells;
    listed_[(i ^ j ^ k) & 1].push_back({i + (j + std::uint64_t{1} * k * sizes[1]) * sizes[0],
                                        map_.lattice.site(i, j, k), owned_.contains(cell)});
  }

  void fell(int tree) {
    const int stand = std::exchange(map_.label(tree), StandMap::bare);
    const Triple cell = map_.lattice.cell(tree);
    if (stand == StandMap::bare || !owned_.contains(cell)) return;
    gains_[stand] -= map_.tally(tree);
    list(cell);
  }

  void settle() {
    sum_over_ranks(grid_.comm(), gains_);
    for (std::size_t stand = 0; stand < gains_.size(); ++stand)
      map_.stands[stand] += std::exchange(gains_[stand], {});
  }

  const Grid& grid_;
  Box owned_;
  StandMap& map_;
  std::uint64_t seed_;
  std::array<std::vector<Listed>, 2> listed_;  // by parity
  std::vector<StandMap::Change> changes_;
  std::vector<Tally> gains_;  // of each stand, on the owned cells
};

}  // namespace

void polish(const Grid& grid, StandMap& map, std::uint64_t seed, const Progress& progress) {
  const auto sites = static_cast<double>(grid.measure()->global_size());
  double breaks = sites + 1;
  for (const Tally& stand : map.stands) breaks -= stand.size;
  // Most of the gain comes early, so a large forest gets turns only for about one look at each site.
  const auto turns = static_cast<int>(std::clamp(std::max(sites, 4e6) / breaks, 32.0, 256.0));
  const Schedule temperature = geometric_cooling(0.05, 2e-4);  // trees
  Polisher polisher(grid, map, seed);
  polisher.fell_hot_spots();
  for (int turn = 0; turn < turns; ++turn) {
    polisher.take_turn(turn, temperature(1.0 * turn / turns));
    if (turn % 16 == 0) progress(1.0 * turn / turns);
  }
}

}  // namespace equipart
