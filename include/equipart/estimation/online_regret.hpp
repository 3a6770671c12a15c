#pragma once

#include "equipart/allocation/allocate.hpp"
#include "equipart/estimation/online_stream.hpp"

namespace equipart {

/// What the events after t = 0 have cost a resource that followed them, and how much more that is than under
/// the best fixed one in hindsight:
///
///     sum w_k L(S(x_k, t_k))  -  min over S of  sum w_k L(S(x_k))
class Regret {
 public:
  /// The stream and the model must outlive it.
  Regret(const Grid& grid, const EventStream& stream, const Model& model, AllocateOptions options = {});

  /// Collective. Lets the events since the last call, up to `time`, meet this resource.
  void charge(double time, const Field& resource);
  /// Collective.
  void keep(Archive& archive);

  std::int64_t events() const { return events_; }
  double loss() const { return loss_; }
  /// NaN if there is no best fixed resource.
  double value() const { return loss_ - least_loss_; }

 private:
  Field spikes(double after, double until) const;
  double least_loss() const;

  const EventStream& stream_;
  const Model& model_;
  AllocateOptions options_;
  Field seen_;  // the weight of the events so far, for each unit of measure
  std::int64_t events_ = 0;
  double time_ = 0, loss_ = 0, least_loss_ = 0;
};

/// Collective. int p L(S)
[[nodiscard]] double expected_cost(const Field& density, const Model& model, const Field& resource);

}  // namespace equipart
