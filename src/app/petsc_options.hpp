#pragma once

#include <string>
#include <vector>

#include "equipart/runtime/comm.hpp"

namespace equipart {

/// The options that PETSc had at the first call, from the command line, PETSC_OPTIONS and its files. Call it
/// before any solver sets its own.
const std::string& get_petsc_options();

/// Collective. Those of them that no rank has read.
std::vector<std::string> list_unused_petsc_options(const Comm& comm);

}  // namespace equipart
