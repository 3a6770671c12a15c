#pragma once

#include <string>

namespace equipart {

/// How a solve ended. Falling short is reported here, not thrown, since the best result is still of use.
struct SolveReport {
  int iterations = 0;
  std::string shortfall{};  ///< what was not reached; empty if all was

  bool converged() const { return shortfall.empty(); }

  /// Of a job's many solves, the first that falls short is reported, under the name `subject`.
  void include(const SolveReport& part, const std::string& subject) {
    if (converged() && !part.converged()) shortfall = subject + ": " + part.shortfall;
  }
};

}  // namespace equipart
