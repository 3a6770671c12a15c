#include "equipart/forest/direct.hpp"

#include <numeric>
#include <set>

#include "forest/division.hpp"
#include "forest/polish.hpp"
#include "forest/theory.hpp"

namespace equipart {
namespace {

YieldPoint point_of(const Grid& grid, const std::vector<Tally>& stands) {
  double trees = 0, survivors = 0;
  for (const Tally& stand : stands) trees += stand.size, survivors += stand.survivors();
  const auto sites = static_cast<double>(grid.measure()->global_size());
  return {trees / sites, survivors / sites};
}

/// Tries numbers of stands around the theory's, and takes the mass of a stand from the best.
std::vector<Piece> best_division(const Grid& grid, const Lattice& lattice, const Progress& progress,
                                 std::vector<YieldPoint>& trail) {
  const Cutter cutter(grid, lattice);
  const double mass = cutter.whole().content.mass, in_theory = mass / theory::stand_size(grid.dimension(), 1);
  std::set<int> counts;
  for (int step = -4; step <= 4; ++step)
    counts.insert(1 + static_cast<int>(in_theory * std::exp2(step / 4.0)));
  for (const int count : counts) trail.push_back(point_of(grid, divide_equally(cutter, count)));
  const int best =
      *std::next(counts.begin(), std::ranges::max_element(trail, {}, &YieldPoint::yield) - trail.begin());
  return divide_with_foresight(cutter, mass / best, progress);
}

StandMap map_of(const Grid& grid, const Lattice& lattice, const std::vector<Piece>& pieces) {
  StandMap map(lattice);
  for (const Piece& piece : pieces) {
    const auto stand = static_cast<int>(map.stands.size());
    Tally& tally = map.stands.emplace_back();
    for (const Piece::Row& row : piece.rows) {
      const int first = lattice.site(row.i.begin, row.j, row.k);
      std::fill_n(&map.label(first), row.i.size(), stand);
      tally += {1.0 * row.i.size(),
                std::accumulate(lattice.chances() + first, lattice.chances() + first + row.i.size(), 0.0)};
    }
  }
  sum_over_ranks(grid.comm(), map.stands);
  return map;
}

StandMap polished(const Grid& grid, const Lattice& lattice, const std::vector<Piece>& pieces,
                  const DirectOptions& options) {
  StandMap map = map_of(grid, lattice, pieces);
  const double before = point_of(grid, map.stands).yield;
  polish(grid, map, options.seed, options.progress);
  // Changes in one turn do not see each other, which can do harm in stands of a few trees.
  return point_of(grid, map.stands).yield >= before ? std::move(map) : map_of(grid, lattice, pieces);
}

/// The owned breaks that are so likely to be hit that a tree would hardly pay there, with their chances.
std::vector<std::pair<int, float>> hot_spots(const Grid& grid, const StandMap& map) {
  const double mean_size =
      static_cast<double>(grid.measure()->global_size()) / static_cast<double>(map.stands.size());
  std::vector<std::pair<int, float>> spots;
  for (const CellRun& run : grid.runs()) {
    const int first = map.lattice.site(run.i.begin, run.j, run.k);
    for (int site = first; site < first + run.i.size(); ++site) {
      if (map.label(site) == StandMap::bare && mean_size * map.tally(site).chance > 0.5)
        spots.emplace_back(site, map.lattice.chances()[site]);
    }
  }
  return spots;
}

Field trees_of(const Grid& grid, const StandMap& map) {
  return field_from(grid, map.labels, [](int label) { return label >= 0 ? 1.0 : 0.0; });
}

}  // namespace

ForestDesign direct_forest(const Grid& grid, const Field& density, const DirectOptions& options) {
  const auto between = [&](double from, double to) {
    return [&, from, to](double done) { options.progress(std::lerp(from, to, done)); };
  };
  Lattice lattice = Lattice::around_owned(grid, density);
  lattice.make_sums_exact();
  std::vector<YieldPoint> trail, unused;
  const StandMap first = polished(grid, lattice, best_division(grid, lattice, between(0, 0.6), trail),
                                  {options.seed, between(0.6, 0.9)});
  std::ranges::sort(trail, {}, &YieldPoint::density);

  // A hot spot is left bare in any case, so it needs no breaks around it. If they matter, design again
  // without.
  const auto spots = hot_spots(grid, first);
  double share = 0;
  for (const auto& [site, chance] : spots) share += std::exchange(lattice.chances()[site], 0);
  if (grid.comm().sum(share) < 0.05) return {trees_of(grid, first), std::move(trail)};
  const std::vector<Piece> pieces = best_division(grid, lattice, between(0.9, 0.95), unused);
  for (const auto& [site, chance] : spots) lattice.chances()[site] = chance;
  const StandMap second = polished(grid, lattice, pieces, {options.seed, between(0.95, 1)});
  return {trees_of(grid,
                   point_of(grid, second.stands).yield > point_of(grid, first.stands).yield ? second : first),
          std::move(trail)};
}

}  // namespace equipart
