#include "app/network_paths.hpp"

#include <numeric>

namespace equipart {

DeckPathWeights::DeckPathWeights(const Run& run, const Network& network) : run_(run), network_(network) {
  const std::vector<double>& lengths = network.edges.at("length");
  const double mean_length =
      std::accumulate(lengths.begin(), lengths.end(), 0.0) / static_cast<double>(lengths.size());
  reset_weights(run.deck().find<double>("network.decay").value_or(mean_length));
}

void DeckPathWeights::reset_weights(double decay) {
  weights_.reset();
  decay_ = decay;
  weights_ = std::make_unique<PathWeights>(run_.comm(), network_.graph, network_.nodes.at("p"),
                                           SignalOptions{network_.edges.at("length"), decay});
}

void DeckPathWeights::keep(Archive& archive) {
  double stored_decay = decay_;
  try {
    archive.scalars("decay", stored_decay);
  } catch (const InputError&) {  // version 0.1.0 did not store it, and its default was 1
    stored_decay = run_.deck().find<double>("network.decay").value_or(1);
  }
  if (stored_decay != decay_) reset_weights(stored_decay);
  weights_->keep(archive);
}

}  // namespace equipart
