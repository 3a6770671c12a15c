#pragma once

#include "app/run.hpp"

namespace equipart {

/// Collective. The whole of `estimate` for the method "dirichlet".
ExitCode estimate_by_dirichlet(Run& run);

}  // namespace equipart
