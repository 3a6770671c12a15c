#pragma once

#include "app/history.hpp"
#include "equipart/estimation/online_regret.hpp"

namespace equipart {

/// The part of `evolve` that evolve.events adds. Every method but `regret` is collective.
class OnlineRun {
 public:
  /// Null without evolve.events. Otherwise the landscape's density serves as the prior, and gives way to the
  /// predictive. The arguments must outlive it. Throws InputError, naming the key.
  static std::unique_ptr<OnlineRun> take_over(Run& run, Landscape& land, const Model& model);
  OnlineRun(Run& run, Landscape& land, const Model& model);

  Regret& regret() { return regret_; }
  std::vector<Gauge> gauges() const;
  /// Throws InputError if the events up to `now` are not those that were saved.
  void keep(Archive& archive, double now);
  void summarise(Results& results, const Evolution& evolution) const;

 private:
  /// int q (L(S) - L(S_q)), for the true density q.
  double expected_regret(const Field& resource) const;

  const Run& run_;
  const Model& model_;
  AllocateOptions options_;
  EventStream stream_;
  Regret regret_;
  std::optional<Field> truth_, ideal_;  // q and S_q
  double least_expected_loss_ = 0;
};

}  // namespace equipart
