#pragma once

#include "facility/orderless_sums.hpp"
#include "facility/rivals.hpp"
#include "facility/tally.hpp"

namespace equipart::facility {

/// A pass over all tiles. For each pack of points, values(weights, nearest) gives `plain` values
/// that are summed for each facility. If `has_moments`, the last is also summed times the offsets from the
/// facility. With `scored` of 0 or more, that value picks each facility's witness.
struct SweepKind {
  int plain;
  bool has_moments = false;
  int scored = -1;
  int depth = 1;
};

template <int axes, SweepKind kind>
class Sweep {
 public:
  static constexpr int sum_count = kind.plain + (kind.has_moments ? axes : 0),
                       value_count = std::max(kind.plain, kind.scored + 1);
  using Sums = OrderlessSums<sum_count>;

  template <class Values>
  Sweep(const Metric& metric, const Tiles& tiles, std::span<const Place> sites, const Sums::Terms& bounds,
        const Values& values)
      : sums(sites.size(), bounds),
        witnesses(kind.scored < 0 ? 0 : sites.size()),
        tiles_(tiles),
        rivals_(sites) {
    find_reaches(sites);
    if (!tiles.nodes().empty()) visit(0, rivals_.all(), values);
    sums.reduce(metric.comm);
    if (kind.scored >= 0) agree_on_witnesses(metric.comm);
  }

  Sums sums;
  std::vector<Witness> witnesses;

 private:
  using Doubles = simd::Doubles;
  using List = Rivals<axes, kind.depth>::List;
  static constexpr int lanes = simd::lanes<double>, most_packs = Tiles::largest / lanes;

  void find_reaches(std::span<const Place> sites) {
    const std::vector<Tiles::Node>& nodes = tiles_.nodes();
    tiles_.hints.resize(nodes.size());
    reaches_.resize(nodes.size());
    for (std::size_t index = nodes.size(); index-- > 0;) {
      const Tiles::Node& node = nodes[index];
      for (std::size_t child = index + 1; child < node.next; child = nodes[child].next)
        reaches_[index] = std::max(reaches_[index], reaches_[child]);
      if (node.next > index + 1) continue;
      reaches_[index] = kind.depth == 1
                            ? furthest_in(node.box, sites[std::min(tiles_.hints[index], sites.size() - 1)])
                            : INFINITY;
    }
  }

  static double furthest_in(const Bounds& box, const Place& site) {
    double square = 0;
    for (int axis = 0; axis < axes; ++axis)
      square += std::pow(std::max(site[axis] - box.low[axis], box.high[axis] - site[axis]), 2);
    return std::sqrt(square) * (1 + 1e-12);
  }

  template <class Values>
  void visit(std::size_t index, List outer, const Values& values) {
    const Tiles::Node& node = tiles_.nodes()[index];
    const bool is_tile = node.next == index + 1;
    double side = 0;
    for (int axis = 0; axis < axes; ++axis) side = std::max(side, node.box.high[axis] - node.box.low[axis]);
    // The guard's test lets a wide margin through around a large box.
    const List list = !is_tile && reaches_[index] < side ? rivals_.within(outer, node.box, reaches_[index])
                                                         : rivals_.narrowed(outer, node.box);
    if (is_tile) {
      tiles_.hints[index] = rivals_.last_guard();
      return add_tile(tiles_.view(node, scratch_), rivals_[list], values);
    }
    for (std::size_t child = index + 1; child < node.next; child = tiles_.nodes()[child].next)
      visit(child, list, values);
  }

  template <class Values>
  [[gnu::flatten, gnu::noinline]] void add_tile(const Tiles::View& tile, std::span<const Rival> rivals,
                                                const Values& values_of) {
    const std::array columns = tile.places;
    const int count = tile.count, packs = (count + lanes - 1) / lanes;

    std::array<Doubles, most_packs> owners;
    std::array<std::array<Doubles, value_count>, most_packs> values;
    for (int pack = 0; pack < packs; ++pack) {
      std::array<Doubles, axes> points;
      for (int axis = 0; axis < axes; ++axis) points[axis] = simd::load(columns[axis] + pack * lanes);
      Nearest<kind.depth> nearest(points, rivals);
      const auto is_live = simd::lane_numbers<Doubles>() < static_cast<double>(count - pack * lanes);
      for (Doubles& square : nearest.square) square = is_live ? square : Doubles{};
      owners[pack] = nearest.rival[0] = is_live ? nearest.rival[0] : simd::splat(-1.0);
      values[pack] = values_of(simd::load(tile.weights + pack * lanes), nearest, rivals);
    }

    for (Doubles position{}; const Rival& rival : rivals) {
      std::array<Doubles, sum_count> totals{};
      Doubles best{};
      for (int pack = 0; pack < packs; ++pack) {
        const auto own = [&](int n) { return owners[pack] == position ? values[pack][n] : Doubles{}; };
        simd::unrolled<kind.plain>([&](auto n) { totals[n] += own(n); });
        simd::unrolled<sum_count - kind.plain>([&](auto axis) {
          totals[kind.plain + axis] +=
              own(kind.plain - 1) * (simd::load(columns[axis] + pack * lanes) - rival.place[axis]);
        });
        if constexpr (kind.scored >= 0) best = simd::max(best, own(kind.scored));
      }
      typename Sums::Terms terms;
      simd::unrolled<sum_count>([&](auto n) { terms[n] = simd::total(totals[n]); });
      sums.add(rival.index, terms);
      if constexpr (kind.scored >= 0) {
        if (const double score = simd::largest(best); score > witnesses[rival.index].score) {
          const int point = first_where(
              [&](int pack) { return (owners[pack] == position) & (values[pack][kind.scored] == score); });
          Witness& witness = witnesses[rival.index] = {{}, tile.weights[point], score};
          for (int axis = 0; axis < axes; ++axis) witness.place[axis] = columns[axis][point];
        }
      }
      position += 1;
    }
  }

  /// The first point in whose lane holds(pack) is set. There must be one.
  template <class Holds>
  static int first_where(const Holds& holds) {
    int pack = 0;
    while (!simd::any(holds(pack))) ++pack;
    const Doubles numbers = holds(pack) ? simd::lane_numbers<Doubles>() : simd::splat(1.0 * lanes);
    return pack * lanes + static_cast<int>(simd::smallest(numbers));
  }

  void agree_on_witnesses(const Comm& comm) {
    struct Claim {
      double score;
      int rank;
    };
    const std::size_t count = witnesses.size();
    std::vector<Claim> claims(count);
    for (std::size_t n = 0; n < count; ++n) claims[n] = {witnesses[n].score, comm.rank()};
    MPI_Allreduce(MPI_IN_PLACE, claims.data(), static_cast<int>(count), MPI_DOUBLE_INT, MPI_MAXLOC,
                  comm.get());
    for (std::size_t n = 0; n < count; ++n) {
      if (claims[n].rank != comm.rank()) witnesses[n] = {};
    }
    comm.reduce(
        std::span(reinterpret_cast<double*>(witnesses.data()), sizeof(Witness) / sizeof(double) * count),
        MPI_SUM);
  }

  const Tiles& tiles_;
  Rivals<axes, kind.depth> rivals_;
  std::vector<double> reaches_;  // no point of a node is further than this from its facility
  alignas(64) Tiles::Scratch scratch_{};
};

}  // namespace equipart::facility
