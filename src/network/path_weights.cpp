#include "equipart/network/path_weights.hpp"

#include <cmath>

#include "network/nearest.hpp"
#include "network/path_counter.hpp"
#include "network/requirements.hpp"

namespace equipart {
namespace {

using paths::Core;
using paths::Sources;

/// Twice the furthest distance from the first node of a component, which no distance exceeds.
double reach_of(const Core& core) {
  double furthest = 0;
  paths::NearestFirst(core).from(std::span(core.starts).first(core.starts.size() - 1),
                                 [&](int, double distance) {
                                   furthest = distance;
                                   return true;
                                 });
  return 2 * furthest;
}

bool is_small_world(const Core& core, double reach) { return core.lengths.empty() && reach <= 24; }

std::unique_ptr<paths::Search> search_for(const Core& core, double reach) {
  if (const double shortest = core.lengths.empty() ? 1 : std::ranges::min(core.lengths);
      !(shortest > 1e-14 * reach))
    throw InputError("an edge of length {} is lost in the rounding of paths as long as {:.3g}", shortest,
                     reach);
  return is_small_world(core, reach) ? search_by_levels(core) : search_by_front(core, reach);
}

/// Sources whose paths start through the same hub follow one another.
void order_by_hub(const Graph& graph, std::vector<int>& sources) {
  std::vector<std::array<int, 3>> keys;
  keys.reserve(sources.size());
  for (const int node : sources) {
    const int hub = std::ranges::max(graph.links(node), {}, [&](Graph::Link link) {
                      return std::pair(graph.degree(link.node), link.node);
                    }).node;
    keys.push_back({hub, graph.degree(node), node});
  }
  std::ranges::sort(keys);
  std::ranges::transform(keys, sources.begin(), [](const auto& key) { return key[2]; });
}

/// Each group of `width` is the sources nearest to the first that is left.
void order_by_distance(paths::NearestFirst& nearest, std::vector<bool>& is_left, std::size_t width,
                       std::vector<int>& sources) {
  for (const int node : sources) is_left[node] = true;
  for (const int seed : std::exchange(sources, {})) {
    if (!is_left[seed]) continue;
    nearest.from({&seed, 1}, [&, end = sources.size() + width](int node, double /*distance*/) {
      if (is_left[node]) sources.push_back(node);
      is_left[node] = false;
      return sources.size() < end;
    });
  }
}

/// In groups whose shortest paths are alike.
std::vector<Sources> group_sources(const Core& core, double reach, std::size_t width) {
  std::vector<Sources> groups;
  std::vector<bool> is_left(core.graph.node_count());
  paths::NearestFirst nearest(core);
  for (int component = 0; component + 1 < std::ssize(core.starts); ++component) {
    std::vector<int> sources;
    for (int node = core.starts[component]; node < core.starts[component + 1]; ++node) {
      if (core.sent[node] > 0 && core.graph.degree(node) > 0) sources.push_back(node);
    }
    is_small_world(core, reach) ? order_by_hub(core.graph, sources)
                                : order_by_distance(nearest, is_left, width, sources);
    for (std::size_t first = 0; first < sources.size(); first += width)
      groups.push_back(
          {component, {&sources[first], sources.data() + std::min(first + width, sources.size())}});
  }
  return groups;
}

}  // namespace

struct PathWeights::State {
  State(const Comm& ranks, const Graph& graph, std::span<const double> p, const SignalOptions& options)
      : comm(ranks), core(graph, p, options) {}

  /// The weights and the signals so far, over all ranks.
  std::array<std::vector<double>, 2> totals() const {
    std::array sums{counter.weights, counter.signals};
    for (std::vector<double>& sum : sums) comm.reduce(std::span(sum), MPI_SUM);
    return sums;
  }

  Comm comm;
  Core core;
  double reach = reach_of(core);
  std::unique_ptr<paths::Search> search = search_for(core, reach);
  std::vector<Sources> groups = group_sources(core, reach, search->width());
  paths::PathCounter counter{core};
  std::size_t done = 0;  // groups
};

PathWeights::PathWeights(const Comm& comm, const Graph& graph, std::span<const double> p,
                         const SignalOptions& options) {
  require_each(p, graph.node_count(), "p", not_negative);
  if (!options.lengths.empty()) require_each(options.lengths, graph.edge_count(), "the length", positive);
  if (!(options.decay > 0)) throw InputError("the decay length is {}; it must be positive", options.decay);
  state_ = std::make_unique<State>(comm, graph, p, options);
}

PathWeights::~PathWeights() = default;

bool PathWeights::advance() {
  State& s = *state_;
  if (s.done == s.groups.size()) return false;
  constexpr std::size_t edges_in_a_step = 1'000'000;  // some tenths of a second
  const std::size_t ranks = s.comm.size(), rounds = 1 + edges_in_a_step / (s.core.graph.edge_count() + 1),
                    end = std::min(s.done + rounds * ranks, s.groups.size());
  for (std::size_t group = s.done + s.comm.rank(); group < end; group += ranks)
    s.counter.add(*s.search, s.groups[group]);
  s.done = end;
  return true;
}

double PathWeights::share_done() const {
  return state_->groups.empty()
             ? 1
             : static_cast<double>(state_->done) / static_cast<double>(state_->groups.size());
}

void PathWeights::keep(Archive& archive) {
  State& s = *state_;
  auto [weights, signals] = s.totals();
  archive.scalars("groups_done", s.done);
  archive.numbers("weights", weights);
  archive.numbers("signals", signals);
  if (!archive.is_loading() || !s.comm.is_root()) return;
  s.counter.weights = std::move(weights);
  s.counter.signals = std::move(signals);
}

std::vector<double> PathWeights::finish() {
  while (advance()) continue;
  const auto [weights, signals] = state_->totals();
  return state_->core.unfold(weights, signals);
}

}  // namespace equipart
