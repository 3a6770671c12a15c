#pragma once

#include <chrono>
#include <string>

namespace equipart {

/// Shows on standard error how far a long piece of work is, and the time left. Short work shows nothing. A
/// terminal gets one line that is rewritten; a log file gets a new line at growing intervals.
class ProgressLine {
 public:
  ProgressLine(std::string label, bool visible);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// `at_start` is the share that was done when this was made.
  void update(double done, double at_start = 0);

 private:
  std::string label_;
  bool visible_;
  bool terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_showing_ = 1;  // seconds from the start
};

}  // namespace equipart
