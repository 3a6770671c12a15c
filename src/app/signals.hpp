#pragma once

#include <string_view>

namespace equipart {

/// From now on SIGUSR1, SIGTERM and SIGINT ask the run to save and stop. A second SIGINT ends it at once.
void install_signal_handlers();

/// The number of the signal that asked this rank to stop, or 0.
int get_stop_signal();

/// "SIGTERM"
std::string_view get_signal_name(int signal);

}  // namespace equipart
