#include "network/path_counter.hpp"

#include <cmath>

#include "numerics/simd.hpp"

namespace equipart::paths {
namespace {

using simd::Doubles;
using simd::load;
using simd::store;

constexpr int pack_size = simd::lanes<double>, packs = slice_lanes / pack_size;

/// Steps lead to scattered nodes, whose counts are fetched so many steps before they are needed.
constexpr std::ptrdiff_t lookahead = 12;

void fetch(const std::array<double, slice_lanes>& slice) {
  for (int lane = 0; lane < slice_lanes; lane += 8) __builtin_prefetch(&slice[lane]);
}

template <class Function>
Doubles each_lane(Doubles pack, Function function) {
  alignas(Doubles) std::array<double, pack_size> values;
  store(values.data(), pack);
#pragma omp simd simdlen(pack_size)
  for (int lane = 0; lane < pack_size; ++lane) values[lane] = function(values[lane]);
  return load(values.data());
}

/// Counts of paths as they are.
struct Plainly {
  static constexpr double zero = 0, one = 1, largest = 1e200;
  static Doubles of(Doubles value) { return value; }
  static Doubles value(Doubles count) { return count; }
  static Doubles sum(Doubles a, Doubles b) { return a + b; }
  static Doubles product(Doubles a, Doubles b) { return a * b; }
  static Doubles quotient(Doubles a, Doubles b) { return a / b; }
};

/// A lattice of 500 by 500 has more shortest paths than a double can count.
struct ByLogarithms {
  static constexpr double zero = -1e18, one = 0, largest = INFINITY;
  static Doubles of(Doubles value) {
    return value > 0 ? each_lane(value > 0 ? value : 1, [](double x) { return std::log(x); }) : zero;
  }
  static Doubles value(Doubles count) {
    return count > -700 ? each_lane(count > -700 ? count : 0, [](double x) { return std::exp(x); }) : 0;
  }
  static Doubles sum(Doubles a, Doubles b) { return simd::max(a, b) + of(1 + value(-simd::abs(a - b))); }
  static Doubles product(Doubles a, Doubles b) { return a + b; }
  static Doubles quotient(Doubles a, Doubles b) { return a - b; }
};

/// Pack n of a slice in these lanes, and zero in the others.
template <class Counts>
Doubles in_lanes(std::uint32_t lanes, int n, const double* slice) {
  using Words = simd::Pack<std::uint32_t, 2 * pack_size>;
  const auto bits = simd::pack_of<Words>([&](int word) { return 1U << (n * pack_size + word / 2); });
  return reinterpret_cast<Doubles>((bits & lanes) == 0
                                       ? reinterpret_cast<Words>(simd::splat(Counts::zero))
                                       : reinterpret_cast<Words>(load(slice + n * pack_size)));
}

}  // namespace

PathCounter::PathCounter(const Core& core)
    : weights(core.graph.edge_count()), signals(core.graph.node_count()), core_(core) {}

template <class Counts>
void PathCounter::count_paths(std::span<const Step> steps, int nodes, int first_source, int sources) {
  Slice* const paths = paths_.data();
  // A lane without a source counts one path to every node, and sends nothing.
  Slice start;
  for (int lane = 0; lane < slice_lanes; ++lane) start[lane] = lane < sources ? Counts::zero : Counts::one;
  std::fill_n(paths, nodes, start);
  for (int lane = 0; lane < sources; ++lane) paths[first_source + lane][lane] = Counts::one;
  for (std::ptrdiff_t index = 0; index < std::ssize(steps); ++index) {
    const Step step = steps[index];
    fetch(paths[steps[std::min(index + lookahead, std::ssize(steps) - 1)].to]);
    simd::unrolled<packs>([&](int n) {
      double* to = &paths[step.to][n * pack_size];
      store(to, Counts::sum(load(to), in_lanes<Counts>(step.lanes, n, paths[step.from].data())));
    });
  }
}

/// False if there are too many paths for these counts.
template <class Counts>
bool PathCounter::weigh_nodes(const Search& search, std::span<const int> order, int slice, int sources) {
  constexpr int block = 64;
  const int nodes = static_cast<int>(order.size()), first_source = slice * slice_lanes;
  Slice sent{};
  for (int lane = 0; lane < sources; ++lane) sent[lane] = core_.sent[order[first_source + lane]];
  std::array<Slice, block> fades;
  for (Slice& fade : fades) fade.fill(1);
  Doubles most{};
  for (int first = 0; first < nodes; first += block) {
    const int count = std::min(block, nodes - first);
    if (std::isfinite(core_.decay)) search.fade(slice, first, count, fades[0].data());
    for (int place = first; place < first + count; ++place) {
      const Doubles targets = Counts::of(simd::splat(core_.targets[order[place]]));
      const auto others = simd::lane_numbers<Doubles>() + (first_source - place);
      Doubles arriving{};
      simd::unrolled<packs>([&](int n) {
        const int at = n * pack_size;
        const Doubles paths = load(&paths_[place][at]),
                      signal = load(&sent[at]) * load(&fades[place - first][at]);
        most = simd::max(most, paths);
        arriving += others != -at ? signal : 0;
        store(&paths_[place][at], Counts::product(paths, Counts::of(signal)));
        store(&beyond_[place][at], Counts::quotient(targets, paths));
      });
      arriving_[place] = simd::total(arriving);
    }
  }
  return simd::largest(most) < Counts::largest;
}

template <class Counts>
void PathCounter::weigh_edges(std::span<const Step> steps) {
  const Slice* const paths = paths_.data();
  Slice* const beyond = beyond_.data();
  double* const sums = weights.data();
  for (std::ptrdiff_t index = std::ssize(steps); index-- > 0;) {
    const Step step = steps[index], soon = steps[std::max(index - lookahead, 0Z)];
    __builtin_prefetch(sums + soon.edge);
    fetch(beyond[soon.to]);
    Doubles carried{};
    simd::unrolled<packs>([&](int n) {
      const int at = n * pack_size;
      const Doubles onward = in_lanes<Counts>(step.lanes, n, beyond[step.to].data());
      store(&beyond[step.from][at], Counts::sum(load(&beyond[step.from][at]), onward));
      carried += Counts::value(Counts::product(load(&paths[step.from][at]), onward));
    });
    sums[step.edge] += simd::total(carried);
  }
}

void PathCounter::add(Search& search, const Sources& sources) {
  const Routes routes = search.run(sources);
  const int nodes = static_cast<int>(routes.order.size()), all = static_cast<int>(sources.nodes.size());
  if (paths_.size() < routes.order.size()) {
    paths_ = Buffer<Slice>(nodes);
    beyond_ = Buffer<Slice>(nodes);
    arriving_.resize(nodes);
  }
  if (steps_.size() < routes.arcs.size()) steps_.resize(routes.arcs.size());
  for (int slice = 0; slice * slice_lanes < all; ++slice) {
    const int first = slice * slice_lanes, count = std::min(slice_lanes, all - first);
    Step* last = steps_.data();
    for (const Arc& arc : routes.arcs) {
      const auto lanes = static_cast<std::uint32_t>(arc.lanes >> first & ((Lanes{1} << count) - 1));
      *last = {arc.from, arc.to, arc.edge, lanes};
      last += lanes != 0 ? 1 : 0;
    }
    const std::span<const Step> steps(steps_.data(), last);
    const auto suffice = [&]<class Counts>(Counts /*kind*/) {
      simd::fused([&] { count_paths<Counts>(steps, nodes, first, count); });
      if (!simd::fused([&] { return weigh_nodes<Counts>(search, routes.order, slice, count); })) return false;
      simd::fused([&] { weigh_edges<Counts>(steps); });
      return true;
    };
    if (!suffice(Plainly{})) suffice(ByLogarithms{});
    for (int place = 0; place < nodes; ++place) signals[routes.order[place]] += arriving_[place];
  }
}

}  // namespace equipart::paths
