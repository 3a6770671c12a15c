#include "equipart/forest/greedy.hpp"

#include <cmath>

#include "forest/growth.hpp"

namespace equipart {

/// Empty but on rank 0.
struct GreedyForest::Work {
  static constexpr double bytes_a_site = 40;

  Work(const Grid& grid, const Field& density, const GreedyOptions& given)
      : options(given), lattice(Lattice::on_root(grid, density, bytes_a_site)), growth(lattice) {}

  bool samples() const { return options.candidates && *options.candidates < growth.sites(); }

  bool advance() {
    constexpr std::int64_t effort = 1 << 18;
    if (!planter) {
      planter = samples() ? sampling_planter(lattice, growth, replayed, static_cast<int>(*options.candidates),
                                             options.seed)
                          : exact_planter(lattice, growth, replayed);
    }
    has_ended = !planter->advance(effort);
    if (has_ended) planter.reset();
    return !has_ended;
  }

  /// The place, from 1, of the first `count` sites of the order, and 0 for the others.
  Field places(const Grid& grid, int count) {
    Block<int> numbers(lattice.box());
    for (int place = 0; place < count; ++place) numbers.data()[growth.order()[place]] = place + 1;
    return Lattice::scatter(grid, numbers);
  }

  int planted() const { return std::max(growth.planted(), replayed); }

  GreedyOptions options;
  Lattice lattice;
  Growth growth;
  std::unique_ptr<Planter> planter;
  int replayed = 0;
  bool has_ended = false;
};

GreedyForest::GreedyForest(const Grid& grid, const Field& density, const GreedyOptions& options)
    : grid_(grid) {
  if (options.candidates.value_or(1) < 1)
    throw InputError("there must be at least one candidate, not {}", *options.candidates);
  work_ = std::make_unique<Work>(grid, density, options);
}

GreedyForest::~GreedyForest() = default;

bool GreedyForest::advance() {
  double share = 0;
  if (grid_.comm().is_root())
    share = !work_->has_ended && work_->advance() ? 1.0 * work_->growth.planted() / work_->growth.sites() : 1;
  share_done_ = grid_.comm().max(share);
  return share_done_ < 1;
}

void GreedyForest::keep(Archive& archive) {
  int planted = work_->planted();
  Field places;
  if (!archive.is_loading())
    places = work_->places(grid_, work_->samples() ? work_->growth.sites() : planted);
  archive.scalars("planted", planted, share_done_);
  archive.field("place_in_order", places);
  if (!archive.is_loading()) return;

  const Block<int> numbers = work_->lattice.gather(grid_, places);
  work_->planter.reset();
  work_->growth = Growth(work_->lattice);
  work_->replayed = grid_.comm().is_root() ? planted : 0;
  work_->has_ended = false;
  for (int site = 0; site < work_->lattice.size(); ++site) {
    if (const int place = numbers.data()[site]; place > 0) work_->growth.order()[place - 1] = site;
  }
}

ForestDesign GreedyForest::design() const {
  ForestDesign best{work_->places(grid_, work_->growth.peak()), {}};
  for (double& place : best.trees) place = std::min(place, 1.0);
  if (grid_.comm().is_root()) best.trail = work_->growth.trail();
  grid_.comm().broadcast(best.trail);
  return best;
}

Field GreedyForest::planting_steps() const {
  Field steps = work_->places(grid_, work_->growth.planted());
  std::ranges::replace(steps, 0.0, NAN);
  return steps;
}

}  // namespace equipart
