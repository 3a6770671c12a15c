#pragma once

#include "resources.hpp"

namespace equipart {

Command allocate_command();
Command transform_command();
Command evolve_command();
Command warp_command();
Command cartogram_command();
Command forest_command();
Command network_command();
Command place_command();
Command fit_command();
Command estimate_command();
Command misspecify_command();
Command infer_command();

}  // namespace equipart
