#pragma once

#include "app/frames.hpp"
#include "app/online_run.hpp"

namespace equipart {

/// An evolution that stops at each time at which something is written, and records its history.
class RecordedEvolution final : public LongSolver {
 public:
  /// Collective. All of its arguments must outlive it. `results` has begun. `online` is null unless events
  /// drive it.
  RecordedEvolution(Run& run, const Landscape& land, const Model& model, Evolution& evolution,
                    std::vector<double> times, Frames& frames, Results& results, OnlineRun* online);

  bool advance() override;
  double share_done() const override;
  /// Throws InputError if what is loaded does not lead to these times.
  void keep(Archive& archive) override;

  /// Collective. Adds the state at which it ended, the pictures and the figures.
  void finish();

 private:
  struct Changing {
    Quantity quantity;
    const Field& field;
  };

  std::vector<Changing> changing_fields();
  double next_snapshot() const;
  bool write_what_is_due();
  void store_snapshot();
  void keep_snapshots(Archive& archive);
  void require_compatible_times(double saved_end, double now) const;

  Run& run_;
  const Landscape& land_;
  const Model& model_;
  Evolution& evolution_;
  std::vector<double> times_;
  Frames& frames_;
  Results& results_;
  OnlineRun* online_;
  History history_;
  std::vector<double> stored_times_;
};

}  // namespace equipart
