#pragma once

#include "equipart/runtime/progress.hpp"
#include "equipart/space/archive.hpp"

namespace equipart {

/// Work that goes in steps, between which it can be saved. Its methods are collective.
class LongSolver {
 public:
  LongSolver() = default;
  LongSolver(const LongSolver&) = delete;
  LongSolver& operator=(const LongSolver&) = delete;
  virtual ~LongSolver() = default;

  /// Takes one step. False if there is none left.
  virtual bool advance() = 0;
  virtual double share_done() const = 0;
  /// Saves or loads all that later steps and the results depend on.
  virtual void keep(Archive& archive) = 0;

  /// Takes all remaining steps, and reports the progress between them.
  void run_to_end(const Progress& progress) {
    while (advance()) progress(share_done());
  }
};

}  // namespace equipart
