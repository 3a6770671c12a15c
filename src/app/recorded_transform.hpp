#pragma once

#include "app/results.hpp"
#include "equipart/transform/transform.hpp"

namespace equipart {

/// A transform that writes its snapshots to the results, and saves those written so far with its state.
class RecordedTransform final : public LongSolver {
 public:
  /// Collective. `options.snapshot` is replaced. The results must have begun.
  RecordedTransform(Results& results, const Landscape& landscape, TransformOptions options,
                    std::optional<double> tolerance);

  bool advance() override { return solver_.advance(); }
  double share_done() const override { return solver_.share_done(); }
  void keep(Archive& archive) override;

  TransformSolver& get_solver() { return solver_; }

 private:
  TransformOptions attach_snapshot_writer(TransformOptions options);
  void write_snapshot(double time, const Block<double>& density);

  Results& results_;
  Grid grid_;
  std::vector<double> snapshot_times_;
  TransformSolver solver_;
};

}  // namespace equipart
