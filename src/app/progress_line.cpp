#include "app/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace equipart {
namespace {

std::string format_duration(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine(std::string label, bool visible)
    : label_(std::move(label)), visible_(visible), terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (shown_ && terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::update(double done, double at_start) {
  const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (!visible_ || elapsed < next_showing_ || !(done > at_start)) return;
  next_showing_ = elapsed + (terminal_ ? 0.25 : std::clamp(elapsed / 2, 2.0, 300.0));
  shown_ = true;
  const std::string line =
      fmt::format("{}: {:.0f}% after {}, about {} left", label_, 100 * done, format_duration(elapsed),
                  format_duration(elapsed * (1 - done) / (done - at_start)));
  fmt::print(stderr, fmt::runtime(terminal_ ? "\r{}\033[K" : "{}\n"), line);
}

}  // namespace equipart
