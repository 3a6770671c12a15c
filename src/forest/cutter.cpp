#include "forest/cutter.hpp"

#include <limits>
#include <numeric>

#include "forest/theory.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

int height(const Triple& normal, const Piece::Row& row) {
  return normal[0] * row.i.begin + normal[1] * row.j + normal[2] * row.k;
}

/// How many of a row's sites lie below the offset. Without a slope along x, it is all or none.
int count_below(const Triple& normal, int offset, const Piece::Row& row) {
  const int gap = offset - height(normal, row), length = row.i.end - row.i.begin;
  return normal[0] != 0 ? std::clamp(gap, 0, length) : (gap > 0 ? length : 0);
}

/// Finds the offset at which a mass is reached, by false position with every third step a bisection.
class Search {
 public:
  explicit Search(const Cut& cut)
      : low_(cut.reach.begin),
        high_(cut.reach.end - 1),
        high_mass_(cut.piece->content.mass),
        wanted_(std::max(cut.share * high_mass_, 1e-300)) {}

  int guess(int round) const {
    const double share =
        round % 3 == 2 || high_mass_ == low_mass_ ? 0.5 : (wanted_ - low_mass_) / (high_mass_ - low_mass_);
    return std::min(low_ + static_cast<int>(share * (high_ + 1.0 - low_)), high_);
  }

  /// False if the cut is the one.
  bool narrow(const Cut& cut) {
    if (cut.below.mass >= wanted_) {
      high_ = cut.offset - 1, high_mass_ = cut.below.mass;
    } else if (cut.below.mass + cut.on.mass < wanted_) {
      low_ = cut.offset + 1, low_mass_ = cut.below.mass + cut.on.mass;
    } else {
      return false;
    }
    return low_ <= high_;
  }

 private:
  int low_, high_;
  double low_mass_ = 0, high_mass_, wanted_;
};

}  // namespace

Content Cut::content(Side side) const {
  if (side == Side::below) return below;
  const Content& all = piece->content;
  return {{all.size - below.size - on.size, all.chance - below.chance - on.chance},
          all.mass - below.mass - on.mass};
}

Piece Cut::part(Side side) const {
  Piece part{piece->rows, content(side), piece->weight};
  auto kept = part.rows.begin();
  for (Piece::Row row : piece->rows) {
    const int count = count_below(normal, side == Side::below ? offset : offset + 1, row);
    if (side == Side::below) {
      row.i.end = row.i.begin + count;
    } else {
      row.i.begin += count;
      row.first_site += count;
    }
    *kept = row;
    kept += row.i.begin < row.i.end ? 1 : 0;
  }
  part.rows.erase(kept, part.rows.end());
  return part;
}

Cutter::Cutter(const Grid& grid, const Lattice& lattice) : grid_(grid), before_(grid.measure()->size() + 1) {
  constexpr double shift = 0x3p16;  // the mass is under 2^16, so its sums are exact on this quantum
  Sums sums{};
  Batch chances{}, masses{};
  for (const CellRun& run : grid.runs()) {
    const float* row = lattice.chances() + lattice.site(run.i.begin, run.j, run.k);
    for_each_batch(run.i.size(), [&](std::size_t first, int count) {
      std::copy_n(row + first, count, chances.data());
      simd::raise(chances.data(), theory::mass_exponent(grid.dimension()), count, masses.data());
      for (int n = 0; n < count; ++n) {
        sums = {sums.chance + chances[n], sums.mass + ((masses[n] + shift) - shift)};
        before_[run.first_site + first + n + 1] = sums;
      }
    });
  }
}

std::vector<Triple> Cutter::diagonals() const {
  if (dimension() == 1) return {{1, 0, 0}};
  if (dimension() == 2) return {{1, 1, 0}, {1, -1, 0}};
  return {{1, 1, 1}, {1, -1, 1}, {1, 1, -1}, {1, -1, -1}};
}

Piece Cutter::whole() const {
  const Sums& own = before_[before_.size() - 1];
  std::vector<Content> content{{{static_cast<double>(grid_.measure()->size()), own.chance}, own.mass}};
  sum_over_ranks(grid_.comm(), content);
  Piece piece{{}, content[0]};
  for (const CellRun& run : grid_.runs())
    piece.rows.push_back({static_cast<int>(run.first_site), run.i, run.j, run.k});
  return piece;
}

std::array<Content, 2> Cutter::own_below_and_on(const Cut& cut) const {
  Content below, on;
  for (const Piece::Row& row : cut.piece->rows) {
    const Sums* first = &before_[row.first_site];
    const int under = count_below(cut.normal, cut.offset, row),
              up_to = count_below(cut.normal, cut.offset + 1, row);
    below += {1.0 * under, first[under].chance - first->chance};
    below.mass += first[under].mass - first->mass;
    on += {1.0 * (up_to - under), first[up_to].chance - first[under].chance};
    on.mass += first[up_to].mass - first[under].mass;
  }
  const double weight = cut.piece->weight;
  for (Content* sums : {&below, &on})
    *sums = {{weight * sums->size, weight * sums->chance}, weight * sums->mass};
  return {below, on};
}

void Cutter::find_reaches(std::vector<Cut>& cuts) const {
  std::vector<int> spans;
  for (const Cut& cut : cuts) {
    int lowest = std::numeric_limits<int>::max(), highest = -lowest;
    for (const Piece::Row& row : cut.piece->rows) {
      lowest = std::min(lowest, height(cut.normal, row));
      highest = std::max(highest, height(cut.normal, row) + cut.normal[0] * (row.i.size() - 1));
    }
    spans.insert(spans.end(), {lowest, -highest});
  }
  grid_.comm().reduce(std::span(spans), MPI_MIN);
  for (std::size_t n = 0; n < cuts.size(); ++n) cuts[n].reach = {spans[2 * n], 1 - spans[2 * n + 1]};
}

void Cutter::measure(const std::vector<Cut*>& cuts) const {
  std::vector<std::array<Content, 2>> found(cuts.size());
  std::ranges::transform(cuts, found.begin(), [&](const Cut* cut) { return own_below_and_on(*cut); });
  sum_over_ranks(grid_.comm(), found);
  for (std::size_t n = 0; n < cuts.size(); ++n) cuts[n]->below = found[n][0], cuts[n]->on = found[n][1];
}

void Cutter::place(std::vector<Cut>& cuts) const {
  std::vector<Search> searches(cuts.begin(), cuts.end());
  std::vector<Cut*> open(cuts.size());
  std::ranges::iota(open, cuts.data());
  for (int round = 0; !open.empty(); ++round) {
    for (Cut* cut : open) cut->offset = searches[cut - cuts.data()].guess(round);
    measure(open);
    std::erase_if(open, [&](const Cut* cut) { return !searches[cut - cuts.data()].narrow(*cut); });
  }
}

std::vector<Piece> Cutter::thinned(const std::vector<const Piece*>& pieces,
                                   const std::vector<int>& strides) const {
  std::vector<Piece> samples(pieces.size());
  std::vector<Cut> past_all;
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    const int stride = strides[n], slant = stride * 3 / 8 | 1;  // spreads the rows evenly in y and z
    std::ranges::copy_if(pieces[n]->rows, std::back_inserter(samples[n].rows), [&](const Piece::Row& row) {
      return (row.j + std::int64_t{slant} * row.k) % stride == 0;
    });
    samples[n].weight = stride;
    past_all.push_back({.piece = &samples[n], .normal = {}, .offset = 1});
  }
  std::vector<Content> contents(pieces.size());
  std::ranges::transform(past_all, contents.begin(),
                         [&](const Cut& cut) { return own_below_and_on(cut)[0]; });
  sum_over_ranks(grid_.comm(), contents);
  for (std::size_t n = 0; n < pieces.size(); ++n) samples[n].content = contents[n];
  return samples;
}

}  // namespace equipart
