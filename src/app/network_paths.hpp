#pragma once

#include "app/run.hpp"
#include "equipart/network/path_weights.hpp"

namespace equipart {

/// PathWeights with the decay of a deck, which it also stores in checkpoints. Every method is collective.
class DeckPathWeights final : public LongSolver {
 public:
  /// Without network.decay, the decay is the mean length of the edges. `network` must outlive it.
  DeckPathWeights(const Run& run, const Network& network);

  bool advance() override { return weights_->advance(); }
  double share_done() const override { return weights_->share_done(); }
  void keep(Archive& archive) override;

  double get_decay() const { return decay_; }
  [[nodiscard]] std::vector<double> finish() { return weights_->finish(); }

 private:
  void reset_weights(double decay);

  const Run& run_;
  const Network& network_;
  double decay_ = 0;
  std::unique_ptr<PathWeights> weights_;
};

}  // namespace equipart
