#include "equipart/numerics/random.hpp"
#include "forest/stands.hpp"

namespace equipart {
namespace {

/// The empty sites are the tail of the growth's order. Each step shuffles its candidates to the front of
/// them.
template <int dimension>
class SamplingPlanter final : public Planter {
 public:
  SamplingPlanter(const Lattice& lattice, Growth& growth, int replayed, int candidates, std::uint64_t seed)
      : growth_(growth), stands_(lattice, growth, replayed), candidates_(candidates), random_(seed) {}

  bool advance(std::int64_t effort) override {
    for (; effort > 0 && growth_.planted() < growth_.sites(); effort -= candidates_ + 4) plant_one();
    return growth_.planted() < growth_.sites();
  }

 private:
  /// The place in the order from which a step takes its candidate n.
  int drawn(int step, int n) const {
    const int first = std::min(step + n, growth_.sites() - 1);
    return first + random_.from(std::uint64_t{1} * step * candidates_ + n).below(growth_.sites() - first);
  }

  /// A few candidates are too few to hide the memory's latency, but those of later steps are all but known.
  [[gnu::always_inline]] void fetch_ahead(int step) {
    constexpr int lead = 4;
    const int* order = growth_.order().data();
    const int last = growth_.sites() - 1;
    for (int n = 0; n < candidates_; ++n) {
      __builtin_prefetch(order + drawn(std::min(step + 3 * lead, last), n));
      stands_.fetch_sites(order[drawn(std::min(step + 2 * lead, last), n)]);
      stands_.fetch_stands(order[drawn(std::min(step + lead, last), n)]);
    }
  }

  void plant_one() {
    constexpr int few = 8, cached_sites = 1 << 18;
    const int step = growth_.planted(), count = std::min(candidates_, growth_.sites() - step);
    if (candidates_ <= few && growth_.sites() > cached_sites) fetch_ahead(step);
    int* order = growth_.order().data();
    for (int n = 0; n < count; ++n) std::swap(order[step + n], order[drawn(step, n)]);
    int best = step;
    double least = INFINITY;
    for (int place = step; place < step + count && count > 1; ++place) {
      if (place + few < step + count) stands_.fetch_sites(order[place + few]);
      const double cost = stands_.cost(order[place]);
      if (cost < least || (cost == least && order[place] < order[best])) least = cost, best = place;
    }
    std::swap(order[step], order[best]);
    stands_.plant(order[step]);
  }

  Growth& growth_;
  Stands<dimension> stands_;
  int candidates_;
  Random random_;
};

}  // namespace

std::unique_ptr<Planter> sampling_planter(const Lattice& lattice, Growth& growth, int replayed,
                                          int candidates, std::uint64_t seed) {
  return make_planter<SamplingPlanter>(lattice, growth, replayed, candidates, seed);
}

}  // namespace equipart
