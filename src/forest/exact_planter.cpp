#include <unordered_map>

#include "forest/cost_queue.hpp"
#include "forest/stands.hpp"

// Each empty site is queued at a lower bound of its cost, and weighed again when its turn comes. A cost falls
// only when two stands beside the site merge, and the site is then queued anew.
//
// Every tree that joins a large stand raises the cost of all sites along it, which would be weighed again and
// again. But those that touch no other stand keep their order, by chance. So they wait in a line for that
// stand, and only the first of the line is queued.

namespace equipart {
namespace {

template <int dimension>
class ExactPlanter final : public Planter {
 public:
  ExactPlanter(const Lattice& lattice, Growth& growth, int replayed)
      : growth_(growth),
        stands_(lattice, growth, replayed),
        queue_(least_chance(lattice), 2.0 * growth.sites(), growth.sites()) {
    for (int site = 0; site < lattice.size(); ++site) {
      if (stands_.is_empty(site)) enqueue({replayed > 0 ? stands_.cost(site) : stands_.chance(site), site});
    }
  }

  bool advance(std::int64_t effort) override {
    for (; effort > 0 && growth_.planted() < growth_.sites(); --effort) {
      queue_.open_shelf_is_empty() ? open_next_shelf() : take_turn();
      if (growth_.has_passed_its_peak() && ++turns_past_peak_ > most_turns_past_peak()) return false;
    }
    return growth_.planted() < growth_.sites();
  }

 private:
  using Around = Stands<dimension>::Around;
  static constexpr int large_stand = 64;

  // The mark of a queued site holds its shelf, and whether it is the first of a line.
  static constexpr int waiting = Stands<dimension>::wall + 1, unqueued = waiting + 2;
  static int mark_for(int shelf, bool is_first) { return ~(2 * shelf + (is_first ? 1 : 0)); }
  static int shelf_of(int mark) { return ~mark >> 1; }
  static bool is_first(int mark) { return (~mark & 1) != 0; }

  static double least_chance(const Lattice& lattice) {
    float least = 1;
#pragma omp simd reduction(min : least)
    for (int site = 0; site < lattice.size(); ++site)
      least = std::min(least, lattice.chances()[site] > 0 ? lattice.chances()[site] : 1);
    return least;
  }

  /// The stand that a site touches, or 0 if there are none or several.
  static int only_stand(const Around& around) {
    int largest = 0, all = 0;
    for (const int stand : around) largest = std::max(largest, stand), all += stand != 0 ? 1 : 0;
    return all == 1 ? largest : 0;
  }

  std::int64_t most_turns_past_peak() const { return std::max(growth_.sites(), 1 << 22); }

  void enqueue(Bid bid, bool as_first = false) {
    stands_.mark(bid.site) = mark_for(queue_.push(bid), as_first);
  }

  void open_next_shelf() {
    constexpr std::size_t lead = 16;
    const std::vector<int> sites = queue_.open_next();
    const int open = queue_.open_shelf();
    staying_.clear();
    for (std::size_t n = 0; n < sites.size(); ++n) {
      if (n + 2 * lead < sites.size())
        stands_.fetch_sites(sites[n + 2 * lead]), stands_.fetch_stands(sites[n + lead]);
      const int site = sites[n], mark = stands_.mark(site);
      if (shelf_of(mark) != open) continue;
      const Around around = stands_.around(site);
      const Bid bid{stands_.cost(site, around), site};
      if (is_first(mark)) {
        requeue(bid, around);
      } else if (queue_.shelf_for(bid.cost) > open) {
        enqueue(bid);
      } else {
        staying_.push_back(bid);
      }
    }
    queue_.stock(staying_);
  }

  void take_turn() {
    const auto [bound, site] = queue_.pop();
    stands_.fetch_sites(queue_.upcoming(8, site));
    stands_.fetch_stands(queue_.upcoming(4, site));
    if (shelf_of(stands_.mark(site)) != queue_.open_shelf()) return;  // it has been planted or moved
    const Around around = stands_.around(site);
    const double cost = stands_.cost(site, around);
    if (cost > bound) return requeue({cost, site}, around);
    if (is_first(stands_.mark(site))) leave_line(site, around);
    cheapened_.clear();
    stands_.plant(
        site, around, cost, [&](int stand) { dissolve_line(stand); },
        [&](int gap) { cheapened_.push_back(gap); });
    for (const int gap : cheapened_) {
      const int mark = stands_.mark(gap);
      if (mark == waiting || is_first(mark)) continue;  // its line's bound still holds
      const Bid bid{stands_.cost(gap), gap};
      if (queue_.shelf_for(bid.cost) < std::max(shelf_of(mark), queue_.open_shelf() + 1)) enqueue(bid);
    }
  }

  void requeue(Bid bid, const Around& around) {
    const int stand = only_stand(around);
    if (is_first(stands_.mark(bid.site))) {
      if (stand == 0) leave_line(bid.site, around);
      return enqueue(bid, stand != 0);
    }
    if (stands_.size(stand) < large_stand) return enqueue(bid);
    BidHeap& line = lines_[stand];
    const Bid place{stands_.chance(bid.site), bid.site};
    if (line.empty() || line.top() > place) {
      if (!line.empty()) stands_.mark(line.top().site) = waiting;
      enqueue(bid, true);
    } else {
      stands_.mark(bid.site) = waiting;
    }
    line.push(place);
  }

  void leave_line(int first, const Around& around) {
    for (const int stand : around) {
      const auto found = stands_.size(stand) < large_stand ? lines_.end() : lines_.find(stand);
      if (found == lines_.end() || found->second.empty() || found->second.top().site != first) continue;
      BidHeap& line = found->second;
      line.pop();
      if (!line.empty()) enqueue({stands_.cost(line.top().site, std::array{stand}), line.top().site}, true);
    }
  }

  void dissolve_line(int stand) {
    if (stands_.size(stand) < large_stand) return;
    auto node = lines_.extract(stand);
    for (; node && !node.mapped().empty(); node.mapped().pop())
      stands_.mark(cheapened_.emplace_back(node.mapped().top().site)) = unqueued;
  }

  Growth& growth_;
  Stands<dimension> stands_;
  CostQueue queue_;
  std::unordered_map<int, BidHeap> lines_;  // by stand
  std::vector<Bid> staying_;
  std::vector<int> cheapened_;
  std::int64_t turns_past_peak_ = 0;
};

}  // namespace

std::unique_ptr<Planter> exact_planter(const Lattice& lattice, Growth& growth, int replayed) {
  return make_planter<ExactPlanter>(lattice, growth, replayed);
}

}  // namespace equipart
