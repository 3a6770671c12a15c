#pragma once

#include <memory>

#include "equipart/space/graph.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart {

struct SignalOptions {
  std::vector<double> lengths{};  ///< of the edges; if there are none, each is one hop
  double decay = 1;               ///< the length over which a signal falls by a factor e; it may be infinite
};

/// The signal that each edge carries, from events at the nodes along shortest paths to all other nodes:
///
///     w_e = sum over i and j of  p_i share_ij(e) exp(-d(i, e) / decay),
///
/// where share_ij(e) is the share of the shortest paths from i to j that use e, and d(i, e) the distance to
/// its nearer end. Paths tie if their lengths agree to 12 digits. With p = 1 and no decay, w is twice the
/// edge betweenness. The sources are split over the ranks, and those with p = 0 cost nothing.
class PathWeights final : public LongSolver {
 public:
  /// Collective. All ranks give the same arguments. Throws InputError unless p is finite and not negative,
  /// and the lengths and the decay are positive.
  PathWeights(const Comm& comm, const Graph& graph, std::span<const double> p,
              const SignalOptions& options = {});
  ~PathWeights() override;

  bool advance() override;
  double share_done() const override;
  void keep(Archive& archive) override;

  /// Collective. Takes the steps that are left, and gives w on every rank.
  [[nodiscard]] std::vector<double> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace equipart
