#include <numeric>

#include "equipart/numerics/anneal.hpp"
#include "equipart/numerics/anneal_moves.hpp"
#include "network/budgets.hpp"
#include "network/requirements.hpp"

namespace equipart {
namespace {

// A cost is given by each site's weakness, and by how it changes with two of them.

struct EdgeCost {
  std::span<const double> weights;

  double weakness(int edge, double resource) const { return weights[edge] > 0 ? 1 / resource : 0; }
  double total(const std::vector<double>& weak) const {
    return std::inner_product(weak.begin(), weak.end(), weights.begin(), 0.0);
  }
  double change(const std::vector<double>& /*weak*/, int a, double by_a, int b, double by_b) const {
    return weights[a] * by_a + weights[b] * by_b;
  }
};

struct NodeCost {
  const NodeModel& model;

  double weakness(int node, double resource) const {
    return std::min(std::pow(resource, -model.gamma[node]), 1e150);  // finite, for an edge whose p is 0
  }
  double total(const std::vector<double>& weak) const {
    double sum = 0;
    for (int edge = 0; const auto [a, b] : model.graph.edges()) sum += model.p[edge++] * weak[a] * weak[b];
    return sum;
  }
  double change(const std::vector<double>& weak, int a, double by_a, int b, double by_b) const {
    double sum = 0;
    for (const auto [other, edge] : model.graph.links(a)) sum += model.p[edge] * by_a * weak[other];
    for (const auto [other, edge] : model.graph.links(b))
      sum += model.p[edge] * by_b * (weak[other] + (other == a ? by_a : 0));
    return sum;
  }
};

/// As equal as the limits allow.
std::vector<double> even_spread(double budget, const Limits& limits, int sites) {
  std::vector<double> resource(sites);
  for (double low = 0, high = budget; high - low > 1e-15 * high && high > 1e-300;) {
    const double level = std::midpoint(low, high);
    for (int site = 0; site < sites; ++site)
      resource[site] = std::clamp(level, limits.lower_at(site), limits.upper_at(site));
    (std::reduce(resource.begin(), resource.end()) < budget ? low : high) = level;
  }
  return resource;
}

/// Annealable. A step moves some resource from one site to another.
template <class Cost>
class Transfers {
 public:
  Transfers(const Cost& cost, const Limits& limits, const std::vector<double>& start)
      : cost_(cost),
        limits_(limits),
        resource_(start),
        best_(start),
        weak_(weaknesses(start)),
        is_changed_(start.size()),
        energy_(cost.total(weak_)) {}

  double energy() const { return energy_; }

  double propose(Random& random) {
    const auto sites = static_cast<int>(resource_.size());
    const int giver = random.below(sites), taker = random.below(sites);
    if (giver == taker) return NAN;
    const double share = std::abs(moves::StepSize{.largest = 0.5, .smallest = 1e-3}.draw(random));
    const double amount = std::min({share * resource_[giver], resource_[giver] - limits_.lower_at(giver),
                                    limits_.upper_at(taker) - resource_[taker]});
    const auto trial = [&](int site, double resource) {
      resource = std::clamp(resource, limits_.lower_at(site), limits_.upper_at(site));
      return Trial{site, resource, cost_.weakness(site, resource)};
    };
    trials_ = {trial(giver, resource_[giver] - amount), trial(taker, resource_[taker] + amount)};
    return change_ = cost_.change(weak_, giver, trials_[0].weakness - weak_[giver], taker,
                                  trials_[1].weakness - weak_[taker]);
  }

  void accept() {
    energy_ += change_;
    for (const auto [site, resource, weakness] : trials_) {
      resource_[site] = resource;
      weak_[site] = weakness;
      if (!is_changed_[site]) changed_.push_back(site);
      is_changed_[site] = true;
    }
  }

  void keep_as_best() {
    for (const int site : changed_) best_[site] = resource_[site], is_changed_[site] = false;
    changed_.clear();
  }

  Spread best() const { return {best_, cost_.total(weaknesses(best_))}; }

 private:
  struct Trial {
    int site;
    double resource, weakness;
  };

  std::vector<double> weaknesses(std::vector<double> values) const {
    for (int site = 0; double& value : values) value = cost_.weakness(site++, value);
    return values;
  }

  const Cost& cost_;
  const Limits& limits_;
  std::vector<double> resource_, best_, weak_;
  std::vector<int> changed_;  // since the best
  std::vector<bool> is_changed_;
  std::array<Trial, 2> trials_{};
  double energy_, change_ = 0;
};

template <class Cost>
AnnealedSpread anneal_spread(const Comm& comm, const Cost& cost, int sites, double budget,
                             const Limits& limits, const TransferOptions& options) {
  constexpr int portions = 200;
  if (options.replicas < 1 || options.replicas > 10000)
    throw InputError("there must be from 1 to 10000 replicas");
  const std::vector<double> start = even_spread(budget, limits, sites);
  const std::int64_t steps = options.steps > 0 ? options.steps : std::int64_t{2000} * sites;
  // At a temperature T, the cost lies about T / 2 above its least for each site.
  const double unit = Transfers(cost, limits, start).energy() / sites;
  if (!positive.holds(unit))
    throw InputError("the cost of an even spread is {}, so there is nothing to anneal", unit * sites);
  const int rounds = (options.replicas + comm.size() - 1) / comm.size();

  AnnealedSpread found{{.resource = {}, .cost = INFINITY}, {}, {}};
  for (int round = 0; round < rounds; ++round) {
    const int replica = round * comm.size() + comm.rank();
    Transfers system(cost, limits, start);
    Annealer annealer(
        {.schedule = geometric_cooling(1e-2 * unit, 1e-7 * unit), .steps = steps, .seed = options.seed},
        replica);
    AnnealedSpread own{{}, {0}, {system.energy()}};
    for (int portion = 1; portion <= portions; ++portion) {
      options.progress((round + 1.0 * portion / portions) / rounds);
      if (replica >= options.replicas) continue;
      annealer.advance(system, steps * portion / portions - annealer.course().step);
      own.steps.push_back(static_cast<double>(annealer.course().step));
      own.costs.push_back(system.energy());
    }
    own.best = system.best();
    if (replica < options.replicas && own.best.cost < found.best.cost) found = std::move(own);
  }
  const double least = comm.min(found.best.cost);
  const int finder = comm.min(found.best.cost == least ? comm.rank() : comm.size());
  found.best.cost = least;
  for (std::vector<double>* values : {&found.best.resource, &found.steps, &found.costs})
    comm.broadcast(*values, finder);
  return found;
}

}  // namespace

AnnealedSpread anneal_edges(const Comm& comm, std::span<const double> weights, double budget,
                            const Limits& limits, const TransferOptions& options) {
  const auto count = static_cast<int>(weights.size());
  require_each(weights, count, "the weight", not_negative);
  require_budget(budget, limits, count, "edge");
  return anneal_spread(comm, EdgeCost{weights}, count, budget, limits, options);
}

AnnealedSpread anneal_nodes(const Comm& comm, const NodeModel& model, double budget, const Limits& limits,
                            const TransferOptions& options) {
  require_model(model);
  require_budget(budget, limits, model.graph.node_count(), "node");
  return anneal_spread(comm, NodeCost{model}, model.graph.node_count(), budget, limits, options);
}

}  // namespace equipart
