#include <bit>
#include <cmath>

#include "network/search.hpp"

namespace equipart::paths {
namespace {

class LevelSearch final : public Search {
 public:
  explicit LevelSearch(const Core& core)
      : core_(core), fades_(fades_by_hops(core.decay, UINT8_MAX)), marks_(core.graph.node_count()) {}

  int width() const override { return lanes; }

  Routes run(const Sources& sources) override {
    std::fill(&marks_[core_.starts[sources.component]], marks_.data() + core_.starts[sources.component + 1],
              Mark{});
    order_.clear();
    hops_.clear();
    arc_count_ = 0;
    next_ = sources.nodes;
    for (Lanes lane = 1; const int node : next_) marks_[node].arriving = std::exchange(lane, lane << 1);
    for (int level = 0; !next_.empty(); ++level) {
      enter(level);
      leave();
    }
    for (Arc& arc : std::span(arcs_.data(), arc_count_)) arc.to = marks_[arc.to].place;
    return {order_, {arcs_.data(), arc_count_}};
  }

  void fade(int slice, int first, int count, double* fades) const override {
    for (int place = first; place < first + count; ++place) {
      for (int lane = 0; lane < slice_lanes; ++lane)
        *fades++ = fades_[hops_[place][slice * slice_lanes + lane]];
    }
  }

 private:
  static constexpr int lanes = 64;

  struct Mark {
    Lanes seen = 0, arriving = 0;
    int place = 0;
  };

  /// Makes the nodes at which lanes are arriving the front.
  void enter(int level) {
    front_.clear();
    for (const int node : next_) {
      Mark& mark = marks_[node];
      if (mark.seen == 0) {
        mark.place = static_cast<int>(order_.size());
        order_.push_back(node);
        hops_.emplace_back();
      }
      for (Lanes rest = mark.arriving; rest != 0; rest &= rest - 1)
        hops_[mark.place][std::countr_zero(rest)] = level;
      mark.seen |= mark.arriving;
      front_.emplace_back(node, std::exchange(mark.arriving, 0));
    }
  }

  /// Lists the arcs that leave the front. The loops have no branch, since none could be foreseen.
  void leave() {
    const std::size_t first = arc_count_;
    for (const auto& [node, here] : front_) {
      const auto links = core_.graph.links(node);
      if (arcs_.size() < arc_count_ + links.size()) arcs_.resize(2 * (arc_count_ + links.size()));
      Arc* arc = arcs_.data() + arc_count_;
      for (const int from = marks_[node].place; const auto [other, edge] : links) {
        const Lanes onward = here & ~marks_[other].seen;
        *arc = {from, other, edge, onward};
        arc += onward != 0 ? 1 : 0;
      }
      arc_count_ = arc - arcs_.data();
    }
    next_.resize(std::min(arc_count_ - first, marks_.size() + 1));
    int* next = next_.data();
    for (const Arc& arc : std::span(arcs_.data() + first, arc_count_ - first)) {
      *next = arc.to;
      next += marks_[arc.to].arriving == 0 ? 1 : 0;
      marks_[arc.to].arriving |= arc.lanes;
    }
    next_.resize(next - next_.data());
  }

  const Core& core_;
  std::vector<double> fades_;
  std::vector<Mark> marks_;
  std::vector<int> order_, next_;
  std::vector<std::pair<int, Lanes>> front_;
  std::vector<std::array<std::uint8_t, lanes>> hops_;
  std::vector<Arc> arcs_;
  std::size_t arc_count_ = 0;
};

}  // namespace

std::unique_ptr<Search> search_by_levels(const Core& core) { return std::make_unique<LevelSearch>(core); }

std::vector<double> fades_by_hops(double decay, int most) {
  std::vector<double> fades(most + 1);
  for (int hops = 0; hops <= most; ++hops) fades[hops] = std::exp(-hops / decay);
  return fades;
}

}  // namespace equipart::paths
