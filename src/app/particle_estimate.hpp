#pragma once

#include "app/run.hpp"

namespace equipart {

/// Collective. The whole of `estimate` for the method "particles".
ExitCode estimate_by_particles(Run& run);

}  // namespace equipart
