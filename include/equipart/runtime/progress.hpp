#pragma once

#include <functional>

namespace equipart {

/// Told from time to time, on every rank, what share of a long solve is done.
using Progress = std::function<void(double done)>;

inline void ignore_progress(double /*done*/) {}

}  // namespace equipart
