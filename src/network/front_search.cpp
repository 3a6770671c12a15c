#include <cmath>
#include <deque>

#include "equipart/runtime/buffer.hpp"
#include "network/nearest.hpp"
#include "network/search.hpp"
#include "numerics/simd.hpp"

namespace equipart::paths {
namespace {

/// A distance in each of so many lanes, as a count of hops or as a length.
template <class T, int lanes>
struct alignas(64) Distances {
  static constexpr bool is_exact = std::is_integral_v<T>;
  static constexpr int pack_size = simd::register_bytes / sizeof(T), packs = lanes / pack_size;
  static constexpr T unreached =
      is_exact ? std::numeric_limits<T>::max() - 1 : std::numeric_limits<T>::infinity();
  using Pack = simd::Pack<T, pack_size>;
  using Flags = decltype(Pack{} < Pack{});

  /// Lanes are interleaved so that the flags of a comparison fold into their bits without a shuffle.
  static constexpr int per_word = 8 / sizeof(T), field_bits = 64 / per_word;
  static constexpr int slot_of(int lane) { return lane % field_bits * per_word + lane / field_bits; }

  T& operator[](int lane) { return values[slot_of(lane)]; }
  T operator[](int lane) const { return values[slot_of(lane)]; }
  Pack pack(int n) const { return simd::load<T, pack_size>(&values[n * pack_size]); }

  /// Takes the way through a neighbour where that is shorter. False if it is not, beyond rounding.
  bool shorten(const Distances& neighbour, T length) {
    Flags shorter{};
    simd::unrolled<packs>([&](int n) {
      const Pack own = pack(n), through = neighbour.pack(n) + length;
      if constexpr (is_exact) {
        shorter |= through < own;
      } else {
        shorter |= through * (1 + 1e-13) < own;
      }
      simd::store(&values[n * pack_size], simd::min(through, own));
    });
    return simd::any(shorter);
  }

  /// The lanes in which a shortest path comes through the neighbour.
  Lanes reached_through(const Distances& neighbour, T length) const {
    Flags bits{};
    simd::unrolled<packs>([&](auto n) {
      const Pack own = pack(n), before = neighbour.pack(n);
      Flags is_on_path = before < own;
      if constexpr (!is_exact) is_on_path &= before + length <= own * (1 + 1e-12);
      bits |= is_on_path & simd::pack_of<Flags>([&](int slot) {
                const Lanes bit = Lanes{1} << (n * pack_size + slot) / per_word;
                return static_cast<std::decay_t<decltype(bits[0])>>(bit);
              });
    });
    return simd::fold(reinterpret_cast<simd::Pack<Lanes>>(bits), [](auto a, auto b) { return a | b; });
  }

  std::array<T, lanes> values;
};

template <class T, int lanes>
class FrontSearch final : public Search {
 public:
  explicit FrontSearch(const Core& core, std::vector<double> fades = {})
      : core_(core), nearest_(core), fades_(std::move(fades)), places_(core.graph.node_count()) {}

  int width() const override { return lanes; }

  Routes run(const Sources& sources) override {
    order_.clear();
    nearest_.from(sources.nodes, [&](int node, double /*distance*/) {
      places_[node] = static_cast<int>(order_.size());
      order_.push_back(node);
      return true;
    });
    simd::fused([&] {
      measure(static_cast<int>(sources.nodes.size()));
      find_entries();
      list_arcs();
    });
    return {order_, {arcs_.data(), arc_count_}};
  }

  void fade(int slice, int first, int count, double* fades) const override {
    const double rate = -1 / core_.decay;
    for (int place = first; place < first + count; ++place, fades += slice_lanes) {
      const T* distances = &distances_[place].values[Row::slot_of(slice * slice_lanes)];
      if constexpr (Row::is_exact) {
        const int last = static_cast<int>(fades_.size()) - 1;
        for (int lane = 0; lane < slice_lanes; ++lane)
          fades[lane] = fades_[std::min<int>(distances[lane * Row::per_word], last)];
      } else {
        // libmvec is slow where exp underflows.
#pragma omp simd
        for (int lane = 0; lane < slice_lanes; ++lane)
          fades[lane] = std::exp(std::max(rate * distances[lane], -700.0));
      }
    }
  }

 private:
  using Row = Distances<T, lanes>;

  /// Where shortest paths enter a node.
  struct Entry {
    int from, edge;
    Lanes lanes_on_it;
  };

  int size() const { return static_cast<int>(order_.size()); }
  T length(int edge) const { return Row::is_exact || core_.lengths.empty() ? 1 : core_.lengths[edge]; }

  /// The front passes each node's distances on to its neighbours. Where that shortens those of a node behind
  /// the front, it passes them on again.
  void measure(int sources) {
    if (distances_.size() < order_.size()) distances_ = Buffer<Row>(order_.size());
    is_waiting_.assign(size(), 1);
    int filled = 0;
    const auto fill_to = [&](int last) {
      for (; filled <= last; ++filled) distances_[filled].values.fill(Row::unreached);
    };
    const auto pass_on = [&](int place) {
      is_waiting_[place] = 0;
      const Row own = distances_[place];
      for (const auto [node, edge] : core_.graph.links(order_[place])) {
        const int other = places_[node];
        if (other >= filled) fill_to(std::min(other + 64, size() - 1));
        const int is_shorter = distances_[other].shorten(own, length(edge)) ? 1 : 0;
        if (is_shorter <= is_waiting_[other]) continue;  // one branch, which is easy to foresee
        is_waiting_[other] = 1;
        behind_.push_back(other);
      }
    };
    fill_to(sources - 1);
    for (int lane = 0; lane < sources; ++lane) distances_[lane][lane] = 0;
    // Sources that lie far apart would flood all that is behind at each step, so corrections earn a pause.
    std::int64_t pause = 0;
    for (int place = 0; place < size(); ++place) {
      pass_on(place);
      pause -= 8;
      if (pause > 0 && place + 1 < size()) continue;
      for (pause = 0; !behind_.empty(); behind_.pop_front(), ++pause) pass_on(behind_.front());
    }
  }

  void find_entries() {
    entries_.resize(2 * core_.graph.edge_count());
    first_entries_.resize(size() + 1);
    int count = 0;
    for (int place = 0; place < size(); ++place) {
      for (const auto [node, edge] : core_.graph.links(order_[place])) {
        const Lanes on_it = distances_[place].reached_through(distances_[places_[node]], length(edge));
        entries_[count] = {places_[node], edge, on_it};
        count += on_it != 0 ? 1 : 0;
      }
      first_entries_[place + 1] = count;
    }
  }

  /// Takes the nodes in order. A lane that enters one from a later node has that node's entries listed first.
  void list_arcs() {
    open_.assign(size(), ~Lanes{});
    arc_count_ = 0;
    for (int next = 0; next < size(); ++next) {
      for (Demand demand{next, first_entries_[next], open_[next]};;) {
        if (demand.entry < first_entries_[demand.place + 1]) {
          const Entry& entry = entries_[demand.entry];
          const Lanes taken = entry.lanes_on_it & demand.wanted;
          if (const Lanes early = taken & open_[entry.from]) {
            demands_.push_back(std::exchange(demand, {entry.from, first_entries_[entry.from], early}));
            continue;
          }
          if (arc_count_ == arcs_.size()) arcs_.resize(2 * arc_count_ + 1024);
          arcs_[arc_count_] = {entry.from, demand.place, entry.edge, taken};
          arc_count_ += taken != 0 ? 1 : 0;
          ++demand.entry;
          continue;
        }
        open_[demand.place] &= ~demand.wanted;
        if (demands_.empty()) break;
        demand = demands_.back();
        demands_.pop_back();
      }
    }
  }

  struct Demand {
    int place, entry;
    Lanes wanted;
  };

  const Core& core_;
  NearestFirst nearest_;
  std::vector<double> fades_;
  std::vector<int> order_, places_;
  // By place:
  Buffer<Row> distances_;
  std::vector<int> is_waiting_, first_entries_;
  std::vector<Lanes> open_;  // whose entries are not listed yet

  std::deque<int> behind_;
  std::vector<Entry> entries_;
  std::vector<Demand> demands_;
  std::vector<Arc> arcs_;
  std::size_t arc_count_ = 0;
};

}  // namespace

std::unique_ptr<Search> search_by_front(const Core& core, double reach) {
  if (!core.lengths.empty() || reach >= INT16_MAX - 1) return std::make_unique<FrontSearch<double, 32>>(core);
  return std::make_unique<FrontSearch<std::int16_t, 64>>(core,
                                                         fades_by_hops(core.decay, static_cast<int>(reach)));
}

}  // namespace equipart::paths
