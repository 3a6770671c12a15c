#include "app/signals.hpp"

#include <atomic>
#include <csignal>

namespace equipart {
namespace {

std::atomic<int> stop_signal = 0;

void record_stop_signal(int signal) { stop_signal = signal; }

}  // namespace

void install_signal_handlers() {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on the size of files is an error in writing
  std::signal(SIGPIPE, SIG_DFL);  // PETSc would report a closed pipe as a crash
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action{};
    action.sa_handler = record_stop_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

int get_stop_signal() { return stop_signal; }

std::string_view get_signal_name(int signal) {
  return signal == SIGUSR1 ? "SIGUSR1" : (signal == SIGTERM ? "SIGTERM" : "SIGINT");
}

}  // namespace equipart
